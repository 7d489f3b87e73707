#include <gtest/gtest.h>

#include <algorithm>

#include "darter/graph_builder.h"
#include "darter/interpreter.h"

namespace darter {
namespace {

constexpr Operator Sevens(OpCode code) {
  return {.code = code,
          .inputs = {1, 3},
          .prepare = [](OpContext& node) { return node.SetShape(0, node.input(0).shape); },
          .eval =
              [](OpContext& node) {
                std::ranges::fill(node.output(0).flat<float>(), 7.0F);
                return Status();
              }};
}

// The first of RELU(CONV_2D(ones)) with weights of 2, where the user has replaced `code`.
float FirstResult(OpCode code) {
  GraphBuilder builder;
  SubgraphBuilder main = builder.main();
  const int32_t x = main.Input(DType::kFloat32, {1, 4, 4, 1});
  const int32_t filtered = main.Apply(OpCode::kConv2D, {x, main.Constant<float>({1, 1, 1, 1}, {2})},
                                      Conv2DOptions{.stride_w = 1, .stride_h = 1});
  main.Output(main.Apply(OpCode::kRelu, {filtered}));
  const Operator replacement = Sevens(code);
  auto interpreter =
      Interpreter::Create(*Model::FromGraph(builder.Build()), {.operators = {&replacement}});
  Runner& runner = interpreter->main();
  EXPECT_TRUE(runner.Allocate().ok());
  std::ranges::fill(runner.input(0).flat<float>(), 1.0F);
  EXPECT_TRUE(runner.Invoke().ok());
  return runner.output(0).flat<float>()[0];
}

TEST(CpuUserOperator, IsNeitherCompiledNorFusedAsTheBuiltIn) {
  EXPECT_EQ(FirstResult(OpCode::kTanh), 2);
  EXPECT_EQ(FirstResult(OpCode::kConv2D), 7);
  EXPECT_EQ(FirstResult(OpCode::kRelu), 7);
}

}  // namespace
}  // namespace darter
