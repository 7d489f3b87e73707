#include "ops/linear/scale_ratio.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace darter::ops {
namespace {

// These seeds hold no near tie.
TEST(ScaleRatio, GivesThePreparedMultipliers) {
  std::mt19937 random(0);
  const auto scale = [&] {
    const auto mantissa = static_cast<float>(1 + random() % (1 << 24));
    return std::ldexp(mantissa, -24 - static_cast<int>(random() % 24));
  };
  for (int i = 0; i < 10'000; ++i) {
    const float input = scale();
    const float output = scale();
    const float weights = i % 100 == 0 ? 0 : scale();
    const Multiplier wanted = Multiplier::From(double{input} * weights / output);
    const Multiplier derived = ScaleRatio(input, output).Times(weights);
    ASSERT_EQ(derived.mantissa, wanted.mantissa) << i;
    ASSERT_EQ(derived.exponent, wanted.exponent) << i;
  }
}

}  // namespace
}  // namespace darter::ops
