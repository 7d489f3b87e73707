#pragma once

#include <cstdint>
#include <string_view>

#include "darter/export.h"

namespace darter {

// Numbered as in the file format.
enum class DType : uint8_t {
  kFloat32,
  kFloat16,
  kInt32,
  kUInt8,
  kInt64,
  kString,
  kBool,
  kInt16,
  kComplex64,
  kInt8,
  kFloat64,
  kComplex128,
  kUInt64,
  kResource,
  kVariant,
  kUInt32,
  kUInt16,
  kInt4,
  kBFloat16,
  kInt2,
  kUInt4,
  kFloat8E4M3,
  kFloat8E5M2,
};
inline constexpr int kNumDTypes = static_cast<int>(DType::kFloat8E5M2) + 1;

// "float32", "int8" and so on.
DARTER_API std::string_view Name(DType type);

// Zero for strings and variants, whose size depends on their contents. A resource is an int32 id.
constexpr int BitsOf(DType type) {
  using enum DType;
  switch (type) {
    case kString:
    case kVariant:
      return 0;
    case kInt2:
      return 2;
    case kInt4:
    case kUInt4:
      return 4;
    case kBool:
    case kInt8:
    case kUInt8:
    case kFloat8E4M3:
    case kFloat8E5M2:
      return 8;
    case kFloat16:
    case kBFloat16:
    case kInt16:
    case kUInt16:
      return 16;
    case kFloat32:
    case kInt32:
    case kUInt32:
    case kResource:
      return 32;
    case kFloat64:
    case kInt64:
    case kUInt64:
    case kComplex64:
      return 64;
    case kComplex128:
      return 128;
  }
  return 0;
}

// IEEE binary16. Conversion from float rounds to nearest even.
struct DARTER_API Float16 {
  uint16_t bits;

  Float16() = default;
  explicit Float16(float value);
  explicit operator float() const;
};

// The upper half of a float. Conversion from float rounds to nearest even.
struct DARTER_API BFloat16 {
  uint16_t bits;

  BFloat16() = default;
  explicit BFloat16(float value);
  explicit operator float() const;
};

// The element type that T stands for. darter/complex.h adds std::complex.
template <typename T>
struct DTypeFor;
template <typename T>
inline constexpr DType kDTypeOf = DTypeFor<T>::kValue;

#define DARTER_DTYPE_FOR(T, type)                \
  template <>                                    \
  struct DTypeFor<T> {                           \
    static constexpr DType kValue = DType::type; \
  }
DARTER_DTYPE_FOR(bool, kBool);
DARTER_DTYPE_FOR(int8_t, kInt8);
DARTER_DTYPE_FOR(int16_t, kInt16);
DARTER_DTYPE_FOR(int32_t, kInt32);
DARTER_DTYPE_FOR(int64_t, kInt64);
DARTER_DTYPE_FOR(uint8_t, kUInt8);
DARTER_DTYPE_FOR(uint16_t, kUInt16);
DARTER_DTYPE_FOR(uint32_t, kUInt32);
DARTER_DTYPE_FOR(uint64_t, kUInt64);
DARTER_DTYPE_FOR(Float16, kFloat16);
DARTER_DTYPE_FOR(BFloat16, kBFloat16);
DARTER_DTYPE_FOR(float, kFloat32);
DARTER_DTYPE_FOR(double, kFloat64);

}  // namespace darter
