#include "ops/elementwise/broadcast.h"

#include "base/check.h"

namespace darter::ops {
namespace {

int32_t ExtentFromLast(const Shape& shape, int back) {
  return back < shape.rank() ? shape[shape.rank() - 1 - back] : 1;
}

}  // namespace

Result<Shape> BroadcastShape(const Shape& a, const Shape& b) {
  Shape shape;
  for (int back = (a.rank() > b.rank() ? a.rank() : b.rank()) - 1; back >= 0; --back) {
    const int32_t of_a = ExtentFromLast(a, back);
    const int32_t of_b = ExtentFromLast(b, back);
    REQUIRE(of_a == of_b || of_a == 1 || of_b == 1, "shapes {} and {} do not broadcast", a, b);
    shape.push_back(of_a == 1 ? of_b : of_a);
  }
  return shape;
}

BroadcastRuns::BroadcastRuns(const Shape& whole, std::initializer_list<Shape> parts)
    : end_(whole.elements()) {
  int64_t strides[kMaxParts] = {1, 1, 1};
  for (int back = 0; back < whole.rank(); ++back) {
    Axis axis = {.extent = ExtentFromLast(whole, back)};
    if (axis.extent == 1) continue;
    bool merges = rank_ > 0;
    int part = 0;
    for (const Shape& shape : parts) {
      const bool repeats = ExtentFromLast(shape, back) == 1;
      merges = merges && repeats == (axes_[rank_ - 1].strides[part] == 0);
      if (!repeats) {
        axis.strides[part] = strides[part];
        strides[part] *= axis.extent;
      }
      ++part;
    }
    if (merges) {
      axes_[rank_ - 1].extent *= axis.extent;
    } else {
      axes_[rank_++] = axis;
    }
  }
}

void BroadcastRuns::Next() {
  start_ += length();
  for (int i = 1; i < rank_; ++i) {
    Axis& axis = axes_[i];
    const bool wraps = axis.position + 1 == axis.extent;
    const int64_t move = wraps ? -axis.position : 1;
    axis.position += move;
    for (int part = 0; part < kMaxParts; ++part) offsets_[part] += move * axis.strides[part];
    if (!wraps) return;
  }
}

}  // namespace darter::ops
