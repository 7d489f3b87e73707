#include "ops/operands.h"

#include <limits>

namespace darter::ops {

Status RequireType(const Tensor& tensor, DType type, const char* role) {
  REQUIRE(tensor.type == type, "{} must be {}, not {}", role, type, tensor.type);
  return {};
}

Status RequireRank(const Tensor& tensor, int rank, const char* role) {
  REQUIRE(tensor.rank() == rank, "{} must have rank {}, not shape {}", role, rank, tensor.shape);
  return {};
}

Status RequireShape(const Tensor& tensor, const Shape& shape, const char* role) {
  REQUIRE(tensor.shape == shape, "{} must have shape {}, not {}", role, shape, tensor.shape);
  return {};
}

Result<int> ResolveAxis(int64_t axis, int rank) {
  REQUIRE(axis >= -rank && axis < rank, "axis {} is out of range for rank {}", axis, rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Result<int32_t> CheckedExtent(int64_t extent) {
  REQUIRE(extent >= 0 && extent <= std::numeric_limits<int32_t>::max(),
          "an output extent would be {}, but must be from 0 to 2147483647", extent);
  return static_cast<int32_t>(extent);
}

Result<Ints> Ints::Of(const Tensor& tensor, const char* role) {
  constexpr TypeSet kTypes = {DType::kInt8, DType::kInt16, DType::kInt32, DType::kInt64};
  REQUIRE(kTypes.contains(tensor.type), "{} must be signed integers, not {}", role, tensor.type);
  return Ints(tensor);
}

int64_t Ints::operator[](int64_t i) const {
  switch (type_) {
    case DType::kInt8:
      return static_cast<const int8_t*>(data_)[i];
    case DType::kInt16:
      return static_cast<const int16_t*>(data_)[i];
    case DType::kInt32:
      return static_cast<const int32_t*>(data_)[i];
    default:
      return static_cast<const int64_t*>(data_)[i];
  }
}

Result<Shape> Ints::ToShape() const {
  if (size_ > kMaxRank) {
    return Unsupported("a shape of rank {} is past the limit of {}", size_, kMaxRank);
  }
  int64_t extents[kMaxRank];
  for (int64_t i = 0; i < size_; ++i) extents[i] = (*this)[i];
  return Shape::From(std::span<const int64_t>(extents, size_));
}

}  // namespace darter::ops
