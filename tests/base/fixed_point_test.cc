#include "base/fixed_point.h"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <random>
#include <vector>

namespace darter {
namespace {

// The rule as docs/architecture.md states it, in 64 bits.
int32_t RoundTwice(int32_t value, Multiplier multiplier) {
  const int64_t product = int64_t{value} * multiplier.mantissa;
  return RoundingShiftRight(SaturateTo<int32_t>((product + (1 << 30)) >> 31), -multiplier.exponent);
}

TEST(Rescale, RoundsTwiceAtEveryRightShift) {
  std::mt19937 random(0);
  std::vector<int32_t> values = {INT32_MIN, INT32_MIN + 1, -(1 << 30), 0, 1 << 30, INT32_MAX};
  for (int i = 0; i < 128; ++i) values.push_back(static_cast<int32_t>(random()) >> (i % 32));
  for (int32_t exponent = -62; exponent <= 0; ++exponent) {
    for (const int32_t mantissa : values) {
      for (const int32_t value : values) {
        ASSERT_EQ(Rescale(value, {mantissa, exponent}), RoundTwice(value, {mantissa, exponent}))
            << value << " by " << mantissa << " and " << exponent;
      }
    }
  }
}

void ExpectMultiplier(double real, int32_t mantissa, int exponent) {
  const Multiplier multiplier = Multiplier::From(real);
  EXPECT_EQ(multiplier.mantissa, mantissa) << real;
  EXPECT_EQ(multiplier.exponent, exponent) << real;
}

TEST(Multiplier, RoundsTheMantissaAsTheCLibraryDoes) {
  std::mt19937 random(1);
  for (int i = 0; i < 10000; ++i) {
    const double fraction = std::uniform_real_distribution(0.5, 0.999)(random) * (i % 2 * 2 - 1);
    const int exponent = i % 60 - 31;
    ExpectMultiplier(std::ldexp(fraction, exponent),
                     static_cast<int32_t>(std::llround(fraction * 0x1p31)), exponent);
  }
  ExpectMultiplier(0.5 + 0x1p-32, (1 << 30) + 1, 0);
  ExpectMultiplier(1 - 0x1p-32, 1 << 30, 1);
}

TEST(Multiplier, IsZeroForWhatItCannotHold) {
  using Limits = std::numeric_limits<double>;
  for (const double real :
       {0.0, 0x1p-33, Limits::denorm_min(), Limits::infinity(), Limits::quiet_NaN()}) {
    ExpectMultiplier(real, 0, 0);
  }
}

}  // namespace
}  // namespace darter
