#pragma once

// The one integer rescaling rule of every backend; docs/architecture.md defines it.

#include <cstdint>
#include <limits>

namespace darter {

// A real factor, as mantissa * 2^(exponent - 31). The mantissa is 0, or of magnitude 2^30 and up.
struct Multiplier {
  int32_t mantissa = 0;
  int32_t exponent = 0;

  static Multiplier From(double real);
};

template <typename T>
constexpr T SaturateTo(int64_t value) {
  constexpr int64_t kLow = std::numeric_limits<T>::min();
  constexpr int64_t kHigh = std::numeric_limits<T>::max();
  return static_cast<T>(value < kLow ? kLow : value > kHigh ? kHigh : value);
}

// a * b / 2^31, ties upward.
[[gnu::always_inline]] constexpr int32_t MulQ31(int32_t a, int32_t b) {
  const auto product = static_cast<int32_t>((int64_t{a} * b + (int64_t{1} << 30)) >> 31);
  return product == INT32_MIN ? INT32_MAX : product;  // Only the lowest value's square wraps.
}

// value / 2^shift, ties away from zero, for a shift from 0 to 62.
constexpr int32_t RoundingShiftRight(int32_t value, int shift) {
  if (shift == 0) return value;
  return static_cast<int32_t>((value + (int64_t{1} << (shift - 1)) - (value < 0 ? 1 : 0)) >> shift);
}

// value * multiplier, rounded twice. A left shift that would overflow saturates. It is the cost of
// each output on a microcontroller, so the usual case shifts in 32 bits.
[[gnu::always_inline]] constexpr int32_t Rescale(int32_t value, Multiplier multiplier) {
  const auto halving = static_cast<uint32_t>(~multiplier.exponent);  // One less than the shift.
  if (halving < 32) [[likely]] {
    const int32_t scaled = MulQ31(value, multiplier.mantissa);
    const int32_t halves = (scaled + (scaled >> 31)) >> halving;
    return halves - (halves >> 1);
  }
  if (multiplier.exponent < 0) return 0;
  const int shift = multiplier.exponent < 31 ? multiplier.exponent : 31;
  return MulQ31(SaturateTo<int32_t>(int64_t{value} << shift), multiplier.mantissa);
}

// A Multiplier with a 16-bit mantissa, as mantissa / 2^shift.
struct WideMultiplier {
  int64_t mantissa;
  int shift;

  constexpr explicit WideMultiplier(Multiplier multiplier)
      : mantissa(SaturateTo<int16_t>((int64_t{multiplier.mantissa} + (1 << 15)) >> 16)),
        shift(multiplier.exponent < 14 ? 15 - multiplier.exponent : 1) {}
};

// For the 48-bit accumulators of 16-bit models: rounded once, ties upward.
constexpr int32_t RescaleWide(int64_t value, Multiplier multiplier) {
  constexpr int64_t kLimit = (int64_t{1} << 47) - 1;
  const WideMultiplier wide(multiplier);
  const int64_t bounded = value < -kLimit ? -kLimit : value > kLimit ? kLimit : value;
  return SaturateTo<int32_t>((bounded * wide.mantissa + (int64_t{1} << (wide.shift - 1))) >>
                             wide.shift);
}

}  // namespace darter
