// The conformance tests pin these functions' bits; these check that they are the functions they
// claim to be, over ranges that upstream cannot reach too.

#include "ops/elementwise/fixed_math.h"

#include <gtest/gtest.h>

#include <cmath>

namespace darter::ops {
namespace {

double Real(Multiplier multiplier) {
  return std::ldexp(multiplier.mantissa, multiplier.exponent - 31);
}

// A few dozen to the octave.
int64_t After(int64_t x) { return x + x / 50 + 1; }

TEST(FixedMath, ExpFollowsTheRealFunction) {
  for (int bits = 1; bits <= 12; ++bits) {
    for (int64_t x = 0; x <= INT32_MAX; x = After(x)) {
      const auto negative = static_cast<int32_t>(-x);
      ASSERT_NEAR(std::ldexp(ExpOfNonPositive(negative, bits), -31),
                  std::exp(std::ldexp(negative, bits - 31)), 3e-7);
    }
  }
}

TEST(FixedMath, SigmoidsFollowTheRealFunctions) {
  for (int bits = 1; bits <= 6; ++bits) {
    for (int32_t stored = INT16_MIN; stored <= INT16_MAX; stored += 5) {
      const double x = std::ldexp(stored, bits - 15);
      ASSERT_NEAR(LogisticQ15(static_cast<int16_t>(stored), bits), 32768 / (1 + std::exp(-x)), 8);
      ASSERT_NEAR(TanhQ15(static_cast<int16_t>(stored), bits), 32768 * std::tanh(x), 16);
    }
  }
}

TEST(FixedMath, ReciprocalAndInverseRootFollowTheRealFunctions) {
  for (int64_t x = 1; x < int64_t{1} << 50; x = After(x)) {
    const auto real = static_cast<double>(x);
    ASSERT_NEAR(Real(Reciprocal(x)) * real, 1, 1e-8);
    // At worst its five Newton steps go from 1 to 1.9999975, in place of 2.
    ASSERT_NEAR(Real(InverseSqrt(x)) * std::sqrt(real), 1, 1.3e-6);
  }
}

TEST(FixedMath, LogFollowsTheRealFunction) {
  for (int64_t x = 1 << 19; x < int64_t{1} << 50; x = After(x)) {
    ASSERT_NEAR(std::ldexp(LogOfAtLeastOne(x), -26),
                std::log(std::ldexp(static_cast<double>(x), -19)), 1e-6);
  }
}

TEST(FixedMath, RecognisesScalesThatAreNearlyPowersOfTwo) {
  EXPECT_EQ(PowerOfTwoExponent(0x1p-15F), -15);
  EXPECT_EQ(PowerOfTwoExponent(8.0F / 32767), -12);
  EXPECT_EQ(PowerOfTwoExponent(1.0F / 255), std::nullopt);
  EXPECT_EQ(PowerOfTwoExponent(0), std::nullopt);
}

}  // namespace
}  // namespace darter::ops
