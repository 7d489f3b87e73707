#include "darter/graph_builder.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "darter/interpreter.h"

namespace darter {
namespace {

TEST(GraphBuilder, MakesAModelThatRunsFromItsFile) {
  GraphBuilder builder;
  SubgraphBuilder main = builder.main();
  const int32_t x = main.Input(DType::kFloat32, {1, 2}, "x");
  main.Output(main.Apply(OpCode::kAdd, {x, main.Constant<float>({2}, {10, 20})},
                         AddOptions{.activation = Activation::kRelu}));
  const std::vector<std::byte> file = *WriteTflite(builder.Build());

  Result<Interpreter> interpreter = Interpreter::Create(*Model::FromBytes(file));
  Runner& runner = interpreter->main();
  ASSERT_TRUE(runner.Allocate().ok());
  std::ranges::fill(runner.input(0).flat<float>(), -15.0F);
  ASSERT_TRUE(runner.Invoke().ok());
  EXPECT_EQ(runner.output(0).flat<float>()[0], 0);
  EXPECT_EQ(runner.output(0).flat<float>()[1], 5);
}

TEST(GraphBuilder, CopiesWhatItIsGiven) {
  std::string name = "input";
  int32_t values[] = {2, 3};
  Graph graph;
  {
    GraphBuilder builder;
    SubgraphBuilder main = builder.main();
    const int32_t x = main.Input(DType::kFloat32, {-1, 6}, name);
    main.Apply(OpCode::kReshape, {x, main.Constant<int32_t>({2}, values)}, ReshapeOptions{values});
    graph = builder.Build();
  }
  name[0] = '?';
  values[0] = 0;

  const Subgraph& main = graph.subgraphs[0];
  EXPECT_EQ(main.tensors[0].name, "input");
  EXPECT_EQ(main.tensors[0].tensor.shape, (Shape{1, 6}));
  EXPECT_EQ(main.tensors[0].shape_signature, (Shape{-1, 6}));
  EXPECT_EQ(main.tensors[1].tensor.flat<int32_t>()[0], 2);
  EXPECT_EQ(main.nodes[0].options.as<ReshapeOptions>().new_shape[0], 2);
}

}  // namespace
}  // namespace darter
