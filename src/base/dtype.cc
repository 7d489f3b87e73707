#include "darter/dtype.h"

#include <bit>
#include <cmath>

namespace darter {

std::string_view Name(DType type) {
  static constexpr std::string_view kNames[kNumDTypes] = {
      "float32",  "float16",  "int32",     "uint8",         "int64",      "string",
      "bool",     "int16",    "complex64", "int8",          "float64",    "complex128",
      "uint64",   "resource", "variant",   "uint32",        "uint16",     "int4",
      "bfloat16", "int2",     "uint4",     "float8_e4m3fn", "float8_e5m2"};
  return kNames[static_cast<int>(type)];
}

Float16::Float16(float value) {
  const auto word = std::bit_cast<uint32_t>(value);
  const uint32_t magnitude = word & 0x7FFFFFFF;
  uint32_t half = 0;
  if (std::isnan(value)) {
    half = 0x7E00;
  } else if (magnitude >= 0x47800000) {  // 65536 and up.
    half = 0x7C00;
  } else if (magnitude < 0x38800000) {  // Subnormal: adding 0.5 rounds to a multiple of 2^-24.
    half = std::bit_cast<uint32_t>(std::fabs(value) + 0.5F) & 0x7FF;
  } else {
    half = (magnitude - 0x38000000 + 0xFFF + ((magnitude >> 13) & 1)) >> 13;
  }
  bits = static_cast<uint16_t>(half | ((word >> 16) & 0x8000));
}

Float16::operator float() const {
  const uint32_t magnitude = bits & 0x7FFF;
  const uint32_t rebias = magnitude >= 0x7C00 ? 0x70000000 : 0x38000000;
  const float value = magnitude < 0x400 ? static_cast<float>(magnitude) * 0x1p-24F
                                        : std::bit_cast<float>((magnitude << 13) + rebias);
  return (bits & 0x8000) != 0 ? -value : value;
}

BFloat16::BFloat16(float value) {
  const auto word = std::bit_cast<uint32_t>(value);
  const uint32_t rounded = std::isnan(value) ? word | 0x400000 : word + 0x7FFF + ((word >> 16) & 1);
  bits = static_cast<uint16_t>(rounded >> 16);
}

BFloat16::operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }

}  // namespace darter
