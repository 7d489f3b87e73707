// Valid models of kinds that the fuzzers found and no converter writes.

#include <climits>
#include <numeric>

#include "runtime/fixture.h"

namespace darter::test {
namespace {

ON_BOTH_BACKENDS(OddModels);

TEST_P(OddModels, IntermediatesOfAnOperatorThatHasNoneAreIgnored) {
  const int32_t x = main_.Quantize(main_.Input(DType::kInt8, {2}), 1);
  const int32_t y = main_.Quantize(main_.Value(DType::kInt8), 1);
  const Ids spare(100, x);
  main_.AddNode(
      {.code = OpCode::kAbs, .inputs = {&x, 1}, .outputs = {&y, 1}, .intermediates = spare});
  main_.Output(y);
  Interpreter interpreter = Create();
  Check(interpreter.main().Allocate());
  interpreter.main().input(0).flat<int8_t>()[1] = -7;
  Check(interpreter.main().Invoke());
  EXPECT_EQ(interpreter.main().output(0).flat<int8_t>()[1], 7);
}

TEST_P(OddModels, AHugeScaleSaturatesBothWays) {
  const int32_t x = main_.Quantize(main_.Input(DType::kInt8, {1, 1, 8, 1}), 1);
  const int32_t weights = main_.Quantize(main_.Constant<int8_t>({2, 1, 1, 1}, {1, -1}), 1e20F);
  const int32_t y = main_.Quantize(main_.Value(DType::kInt8), 1);
  main_.AddNode(OpCode::kConv2D, {x, weights}, {y}, Conv2DOptions{.stride_w = 1, .stride_h = 1});
  main_.Output(y);
  Interpreter interpreter = Create();
  Check(interpreter.main().Allocate());
  std::ranges::fill(interpreter.main().input(0).flat<int8_t>(), 3);
  Check(interpreter.main().Invoke());
  EXPECT_EQ(interpreter.main().output(0).flat<int8_t>()[0], 127);
  EXPECT_EQ(interpreter.main().output(0).flat<int8_t>()[1], -128);
}

TEST_P(OddModels, BillionsOfRowsWithoutSeedsGiveNothing) {
  main_.Output(main_.Typed(DType::kInt32, OpCode::kLshProjection,
                           {main_.Constant(DType::kFloat32, {INT_MAX, 0}, {}), main_.In()},
                           LshProjectionOptions{.type = LshProjectionType::kDense}));
  EXPECT_EQ(Run(Create().main(), {Vector({1})})[0], Vector({}));
}

TEST_P(OddModels, BillionsOfEmptyRowsAreHashedAsOne) {
  std::vector<float> seeds(32);
  std::iota(seeds.begin(), seeds.end(), 0.0F);
  main_.Output(main_.Typed(DType::kInt32, OpCode::kLshProjection,
                           {main_.Constant<float>({1, 32}, seeds), main_.In({1, 0})},
                           LshProjectionOptions{.type = LshProjectionType::kDense}));
  Interpreter interpreter = Create();
  const Arrays of_one = Run(interpreter.main(), {{{1, 0}, {}}});
  EXPECT_EQ(Run(interpreter.main(), {{{INT_MAX, 0}, {}}}), of_one);
}

TEST_P(OddModels, AnyByteButZeroIsWrittenAsTrue) {
  const int32_t x = main_.Input(DType::kBool, {4});
  main_.Output(main_.Typed(DType::kInt32, OpCode::kCast, {x}));
  Interpreter interpreter = Create();
  uint8_t bytes[] = {0, 1, 2, 255};
  Check(interpreter.main().Allocate());
  Check(interpreter.main().Write(x, {DType::kBool, {4}, {}, bytes, sizeof(bytes)}));
  Check(interpreter.main().Invoke());
  EXPECT_EQ(ArrayOf(interpreter.main().output(0)), Vector({0, 1, 1, 1}));
}

}  // namespace
}  // namespace darter::test
