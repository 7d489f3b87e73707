#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "cpu/weight_cache.h"
#include "darter/graph_builder.h"
#include "darter/interpreter.h"
#include "runtime/model_shared.h"

namespace darter {
namespace {

int32_t Conv(SubgraphBuilder& graph, int32_t input, const Shape& shape, float weight) {
  const std::vector<float> weights(shape.elements(), weight);
  return graph.Apply(OpCode::kConv2D, {input, graph.Constant<float>(shape, weights)},
                     Conv2DOptions{.stride_w = 1, .stride_h = 1});
}

// These layers would choose other packings for small images than for large ones.
TEST(CpuPacking, IsNotRepeatedByAResizeOrAnotherInterpreter) {
  for (const int32_t first_size : {2, 100}) {
    GraphBuilder builder;
    SubgraphBuilder graph = builder.main();
    const int32_t input = graph.Input(DType::kFloat32, {1, first_size, first_size, 32});
    graph.Output(Conv(graph, Conv(graph, input, {32, 3, 3, 32}, 1), {2, 3, 3, 32}, 1));
    const Model model = *Model::FromGraph(builder.Build());
    ASSERT_TRUE(Interpreter::Create(model)->main().Allocate().ok());
    const size_t packings = model.shared().weights->packings();
    EXPECT_EQ(packings, 2);

    Interpreter interpreter = *Interpreter::Create(model, {.threads = 2});
    for (const int32_t size : {3, 70, 2, 129}) {
      ASSERT_TRUE(interpreter.main().Resize(input, {size % 3 + 1, size, size, 32}).ok());
      ASSERT_TRUE(interpreter.main().Allocate().ok());
      EXPECT_EQ(model.shared().weights->packings(), packings) << "at size " << size;
    }
  }
}

TEST(CpuZeros, AreMultipliedByAnInfiniteWeight) {
  GraphBuilder builder;
  SubgraphBuilder graph = builder.main();
  const int32_t zeros = graph.Apply(OpCode::kRelu, {graph.Input(DType::kFloat32, {1, 4, 4, 64})});
  graph.Output(Conv(graph, zeros, {32, 1, 1, 64}, std::numeric_limits<float>::infinity()));
  Interpreter interpreter = *Interpreter::Create(*Model::FromGraph(builder.Build()));
  Runner& main = interpreter.main();
  ASSERT_TRUE(main.Allocate().ok());
  std::ranges::fill(main.input(0).flat<float>(), -1);
  ASSERT_TRUE(main.Invoke().ok());
  EXPECT_TRUE(std::isnan(main.output(0).flat<float>()[0]));
}

}  // namespace
}  // namespace darter
