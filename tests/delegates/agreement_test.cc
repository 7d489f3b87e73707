#include "runtime/delegation/agreement.h"

#include <gtest/gtest.h>

#include <limits>
#include <vector>

namespace darter {
namespace {

template <typename T>
bool Agree(std::vector<T> delegated, std::vector<T> on_cpu, Quantization quantization = {}) {
  const auto tensor = [&](std::vector<T>& values) {
    return Tensor{kDTypeOf<T>,
                  {static_cast<int32_t>(values.size())},
                  quantization,
                  values.data(),
                  values.size() * sizeof(T)};
  };
  return CheckAgreement(tensor(delegated), tensor(on_cpu), 0.01).ok();
}

TEST(Agreement, RealsAreHeldToAShareOfTheLargest) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  EXPECT_TRUE(Agree<float>({0.9F, -100, kNan, kInfinity}, {0, -100, kNan, kInfinity}));
  EXPECT_FALSE(Agree<float>({1.1F, -100, kInfinity}, {0, -100, kInfinity}));
  EXPECT_FALSE(Agree<float>({kNan}, {1}));
  EXPECT_FALSE(Agree<float>({1, 1}, {1}));
}

TEST(Agreement, OnlyQuantizedIntegersMayBeAStepOff) {
  const float scale = 0.5F;
  const int64_t zero_point = 0;
  const Quantization quantized{{&scale, 1}, {&zero_point, 1}};
  EXPECT_TRUE(Agree<int8_t>({4}, {3}, quantized));
  EXPECT_FALSE(Agree<int8_t>({5}, {3}, quantized));
  EXPECT_FALSE(Agree<int32_t>({1001}, {1000}));
}

}  // namespace
}  // namespace darter
