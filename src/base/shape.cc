#include "darter/shape.h"

#include <limits>
#include <utility>

#include "base/check.h"
#include "darter/tensor.h"

namespace darter {
namespace {

template <typename T>
Result<Shape> CheckedShape(std::span<const T> extents) {
  if (extents.size() > kMaxRank) {
    return Unsupported("a shape of rank {} is past the limit of {}", extents.size(), kMaxRank);
  }
  Shape shape;
  for (const T extent : extents) {
    REQUIRE(extent >= 0 && extent <= std::numeric_limits<int32_t>::max(),
            "each extent of shape {} must be from 0 to 2147483647", extents);
    shape.push_back(static_cast<int32_t>(extent));
  }
  RETURN_IF_ERROR(ByteSize(DType::kUInt8, shape).status());
  return shape;
}

}  // namespace

Result<Shape> Shape::From(std::span<const int32_t> extents) { return CheckedShape(extents); }
Result<Shape> Shape::From(std::span<const int64_t> extents) { return CheckedShape(extents); }

Result<size_t> ByteSize(DType type, const Shape& shape) {
  int64_t product = 1;
  for (const int32_t extent : shape) {
    REQUIRE(extent >= 0, "shape {} has a negative extent", shape);
    if (extent > kMaxTensorElements / product) {
      return Fail(StatusCode::kOutOfMemory, "shape {} is past the limit of {} elements", shape,
                  kMaxTensorElements);
    }
    if (extent != 0) product *= extent;
  }
  const int64_t bytes = (shape.elements() * BitsOf(type) + 7) / 8;
  if (!std::in_range<size_t>(bytes)) {
    return Fail(StatusCode::kOutOfMemory, "shape {} is past this processor's addresses", shape);
  }
  return static_cast<size_t>(bytes);
}

}  // namespace darter
