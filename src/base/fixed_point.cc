#include "base/fixed_point.h"

#include <bit>

namespace darter {

// Straight from the bits, since this runs for every channel of every layer.
Multiplier Multiplier::From(double real) {
  constexpr int kFractionBits = 52;
  constexpr int kDroppedBits = kFractionBits + 1 - 31;
  constexpr uint64_t kLeadingOne = uint64_t{1} << kFractionBits;
  const auto bits = std::bit_cast<uint64_t>(real);
  int exponent = static_cast<int>((bits >> kFractionBits) & 0x7FF) - 1022;
  if (exponent > 1024) return {};  // Not finite.
  const uint64_t significand = kLeadingOne | (bits & (kLeadingOne - 1));
  auto mantissa = static_cast<int64_t>((significand + (1 << (kDroppedBits - 1))) >> kDroppedBits);
  if (real < 0) mantissa = -mantissa;
  if (mantissa == int64_t{1} << 31) {
    mantissa /= 2;
    ++exponent;
  }
  if (exponent < -31) return {};
  return {.mantissa = static_cast<int32_t>(mantissa), .exponent = exponent};
}

}  // namespace darter
