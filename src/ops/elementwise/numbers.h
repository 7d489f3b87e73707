#pragma once

// Scalar arithmetic that is defined for every value: integers wrap, and NaN propagates.

#include <cstdint>
#include <limits>
#include <type_traits>

#include "base/check.h"
#include "darter/operator.h"

namespace darter::ops {

// The layout of std::complex, without its header.
template <typename T>
struct Complex {
  T real;
  T imaginary;
};

inline constexpr TypeSet kRealTypes = {DType::kFloat32, DType::kFloat16, DType::kBFloat16};
inline constexpr TypeSet kByteTypes = {DType::kInt8, DType::kUInt8};
inline constexpr TypeSet kQuantizedTypes = kByteTypes | TypeSet{DType::kInt16};

// Whether the integers of a tensor stand for reals.
inline bool IsQuantized(const Tensor& tensor) {
  return kQuantizedTypes.contains(tensor.type) && !tensor.quantization.empty();
}

// The elements of a tensor as any type of their size. Bools are read as bytes, since a file or a
// caller may store any non-zero byte for true.
template <typename T>
const T* Elements(const Tensor& tensor) {
  return static_cast<const T*>(tensor.data);
}
template <typename T>
T* Elements(Tensor& tensor) {
  return static_cast<T*>(tensor.data);
}

inline Status RequireWideIndices(const Tensor& output) {
  REQUIRE(output.type == DType::kInt32 || output.type == DType::kInt64,
          "the output must be int32 or int64, not {}", output.type);
  return {};
}

// Stores a position in a tensor of int16, int32 or int64 indices.
inline void SetIndex(Tensor& indices, int64_t at, int64_t position) {
  if (indices.type == DType::kInt32) {
    Elements<int32_t>(indices)[at] = static_cast<int32_t>(position);
  } else if (indices.type == DType::kInt64) {
    Elements<int64_t>(indices)[at] = position;
  } else {
    Elements<int16_t>(indices)[at] = static_cast<int16_t>(position);
  }
}

// The type in which elements of T are computed.
template <typename T>
using Computed =
    std::conditional_t<std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>, float, T>;

// `value` in a type whose arithmetic cannot overflow.
template <typename T>
constexpr auto Wrapping(T value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<std::make_unsigned_t<decltype(+value)>>(value);
  } else {
    return value;
  }
}

template <typename T>
constexpr bool IsNan(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return __builtin_isnan(value);
  } else {
    return false;
  }
}

inline constexpr auto kPlus = []<typename T>(T a, T b) {
  return static_cast<T>(Wrapping(a) + Wrapping(b));
};
inline constexpr auto kMinus = []<typename T>(T a, T b) {
  return static_cast<T>(Wrapping(a) - Wrapping(b));
};
inline constexpr auto kTimes = []<typename T>(T a, T b) {
  return static_cast<T>(Wrapping(a) * Wrapping(b));
};
inline constexpr auto kNegative = []<typename T>(T a) { return static_cast<T>(-Wrapping(a)); };
inline constexpr auto kLarger = []<typename T>(T a, T b) { return a > b || IsNan(a) ? a : b; };
inline constexpr auto kSmaller = []<typename T>(T a, T b) { return a < b || IsNan(a) ? a : b; };

// A real as a T. For an integer T it truncates and saturates, and NaN gives the maximum.
template <typename T, typename Real>
constexpr T SaturatingCast(Real value) {
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    if (value <= static_cast<Real>(Limits::min())) return Limits::min();
    return value < static_cast<Real>(Limits::max()) ? static_cast<T>(value) : Limits::max();
  } else {
    return static_cast<T>(value);
  }
}

}  // namespace darter::ops
