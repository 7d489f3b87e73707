#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "darter/micro_kernel_runner.h"
#include "ops/operators.h"

namespace darter::micro {
namespace {

constexpr float kScale[] = {0.5F};
constexpr int64_t kZeroPoint[] = {3};

template <typename T>
class BatchToSpaceKernel : public testing::Test {
 protected:
  BatchToSpaceKernel() { std::iota(std::begin(values_), std::end(values_), T{1}); }

  KernelRunner Runner(size_t arena_bytes = sizeof(arena_)) {
    return {ops::kBatchToSpaceNd, {inputs_, outputs_}, std::span(arena_, arena_bytes)};
  }

  const Quantization quantization_ =
      std::is_integral_v<T> ? Quantization{kScale, kZeroPoint} : Quantization{};
  T values_[16] = {};
  int32_t block_[2] = {2, 2};
  int32_t crops_[4] = {};
  T results_[16] = {};
  Tensor operands_[4] = {TensorOver(values_, {4, 2, 2, 1}, quantization_), TensorOver(block_, {2}),
                         TensorOver(crops_, {4}), TensorOver(results_, {}, quantization_)};
  Tensor* inputs_[3] = {&operands_[0], &operands_[1], &operands_[2]};
  Tensor* outputs_[1] = {&operands_[3]};
  alignas(8) std::byte arena_[512] = {};
};
using Elements = testing::Types<float, int8_t>;
TYPED_TEST_SUITE(BatchToSpaceKernel, Elements);

TYPED_TEST(BatchToSpaceKernel, Interleaves) {
  KernelRunner runner = this->Runner();
  ASSERT_EQ(runner.Prepare().message(), "");
  ASSERT_EQ(runner.Invoke().message(), "");
  EXPECT_EQ(this->outputs_[0]->shape, Shape({1, 4, 4, 1}));
  constexpr TypeParam kExpected[] = {1, 5, 2, 6, 9, 13, 10, 14, 3, 7, 4, 8, 11, 15, 12, 16};
  EXPECT_TRUE(std::ranges::equal(this->results_, kExpected));
}

TYPED_TEST(BatchToSpaceKernel, RefusesArraysAndArenasThatAreTooSmall) {
  EXPECT_EQ(this->Runner(8).Prepare().code(), StatusCode::kOutOfMemory);
  this->outputs_[0]->bytes = 8;
  KernelRunner runner = this->Runner();
  EXPECT_TRUE(runner.Prepare().message().starts_with("output 0 has room for 8 bytes"));
  EXPECT_FALSE(runner.Invoke().ok());
  this->inputs_[0]->shape = {8, 2, 2, 1};
  EXPECT_TRUE(runner.Prepare().message().starts_with("input 0 has"));
}

}  // namespace
}  // namespace darter::micro
