#pragma once

// What nearly every operator needs: checks of operands, and a way from a DType to a C++ type.

#include <cstring>
#include <type_traits>

#include "base/check.h"
#include "darter/operator.h"

namespace darter::ops {

template <typename... Ts>
struct TypeList {
  static constexpr TypeSet kSet = {kDTypeOf<Ts>...};

  // Returns visit(T{}) for the T that `type` stands for.
  template <typename Visitor>
  static Status Visit(DType type, Visitor&& visit) {
    Status status;
    const auto call = [&]<typename T>(T tag) {
      if constexpr (std::is_void_v<decltype(visit(tag))>) {
        visit(tag);
      } else {
        status = visit(tag);
      }
      return true;
    };
    if (((type == kDTypeOf<Ts> && call(Ts{})) || ...)) return status;
    return Unsupported("type {} is not supported", type);
  }
};

// Types whose elements can be moved as bytes.
inline constexpr TypeSet kWholeByteTypes = {
    DType::kFloat32,    DType::kFloat16,   DType::kBFloat16, DType::kFloat64,   DType::kInt8,
    DType::kInt16,      DType::kInt32,     DType::kInt64,    DType::kUInt8,     DType::kUInt16,
    DType::kUInt32,     DType::kUInt64,    DType::kBool,     DType::kComplex64, DType::kComplex128,
    DType::kFloat8E4M3, DType::kFloat8E5M2};

inline size_t ElementBytes(const Tensor& tensor) { return BitsOf(tensor.type) / 8; }

// memmove that accepts the null data of an empty tensor.
inline void CopyBytes(void* to, const void* from, size_t bytes) {
  if (bytes != 0 && to != from) std::memmove(to, from, bytes);
}

// `role` names the operand in the message: "the filter".
Status RequireType(const Tensor& tensor, DType type, const char* role);
Status RequireRank(const Tensor& tensor, int rank, const char* role);
Status RequireShape(const Tensor& tensor, const Shape& shape, const char* role);

// An axis from -rank up to rank, made non-negative.
Result<int> ResolveAxis(int64_t axis, int rank);

// A computed extent, if it fits a Shape.
Result<int32_t> CheckedExtent(int64_t extent);

// The elements of an integer tensor of any width: indices, axes, sizes and paddings.
class Ints {
 public:
  static Result<Ints> Of(const Tensor& tensor, const char* role);

  int64_t size() const { return size_; }
  int64_t operator[](int64_t i) const;
  // The elements as extents; see Shape::From.
  Result<Shape> ToShape() const;

 private:
  explicit Ints(const Tensor& tensor)
      : data_(tensor.data), size_(tensor.elements()), type_(tensor.type) {}

  const void* data_;
  int64_t size_;
  DType type_;
};

}  // namespace darter::ops
