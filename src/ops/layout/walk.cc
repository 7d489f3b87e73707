#include "ops/layout/walk.h"

#include <utility>

namespace darter::ops {

Placement Placement::In(const Shape& shape, const Index& corner) {
  Placement placement;
  int64_t stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    placement.strides[axis] = stride;
    if (axis < corner.rank()) placement.offset += corner[axis] * stride;
    stride *= shape[axis];
  }
  return placement;
}

Walk::Walk(const Shape& box, const Placement& from, const Placement& to)
    : Walk(from.offset, to.offset) {
  for (int axis = 0; axis < box.rank(); ++axis) {
    Add({box[axis], from.strides[axis], to.strides[axis]});
  }
}

void Walk::Add(const Loop& loop) {
  if (loop.count == 0) empty_ = true;
  if (loop.count <= 1 || empty_) return;
  const Loop outer = innermost();
  if (depth_ > 0 && outer.from == loop.count * loop.from && outer.to == loop.count * loop.to) {
    loops_[depth_ - 1] = {outer.count * loop.count, loop.from, loop.to};
  } else {
    assert(depth_ < kMaxDepth);
    loops_[depth_++] = loop;
  }
}

Walk::Loop Walk::Remove(int position) {
  if (position < 0) return {};
  const Loop removed = loops_[position];
  --depth_;
  for (int i = position; i < depth_; ++i) loops_[i] = loops_[i + 1];
  return removed;
}

Walk Walk::Reversed() const {
  Walk reversed = *this;
  std::swap(reversed.from_, reversed.to_);
  for (int i = 0; i < depth_; ++i) std::swap(reversed.loops_[i].from, reversed.loops_[i].to);
  return reversed;
}

}  // namespace darter::ops
