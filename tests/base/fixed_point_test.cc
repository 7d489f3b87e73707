#include "base/fixed_point.h"

#include <gtest/gtest.h>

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

}  // namespace
}  // namespace darter
