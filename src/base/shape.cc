#include "darter/shape.h"

#include <limits>

#include "base/check.h"
#include "darter/tensor.h"

namespace darter {
namespace {

// Operators reckon scratch and state in a size_t, at under 64 bytes for each element of a checked
// shape. Even an empty tensor has such a count, so no limit on its bytes would do.
constexpr int64_t kMaxElements = sizeof(size_t) == 8 ? kMaxTensorElements : int64_t{1} << 26;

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
    if (extent > kMaxElements / product) {
      return Fail(StatusCode::kOutOfMemory, "shape {} is past the limit of {} elements", shape,
                  kMaxElements);
    }
    if (extent != 0) product *= extent;
  }
  return static_cast<size_t>((shape.elements() * BitsOf(type) + 7) / 8);
}

}  // namespace darter
