#include "graph/validate.h"

#include <gtest/gtest.h>

#include "darter/graph_builder.h"

namespace darter {
namespace {

using enum DType;

// A 2x4 matrix with one stored block of 1x2.
void AddSparse(SubgraphBuilder& g, void (*spoil)(Sparsity&)) {
  Sparsity sparsity{
      .traversal_order = {0, 1, 2},
      .block_map = {1},
      .axes = {{.dense_size = 2}, {.segments = {0, 1, 1}, .indices = {1}}, {.dense_size = 2}}};
  spoil(sparsity);
  float stored[] = {7, 8};
  g.AddTensor({.tensor = {.shape = {2, 4}, .data = stored, .bytes = sizeof(stored)},
               .sparsity = &sparsity});
}

constexpr float kScales[] = {1, 2, 3};
constexpr int64_t kZeroPoints[] = {0, 0, 0};

void AddBlocks(SubgraphBuilder& g, const Shape& block) {
  float scales[] = {1, 2, 3};
  const BlockQuantization blocks{block, {.shape = {3, 1}, .data = scales}};
  g.Quantize(0, {.blocks = &blocks});
}

// Each spoils a graph whose only tensor, 0, is an input.
struct Case {
  std::string_view message;
  void (*spoil)(SubgraphBuilder& g);
};

using G = SubgraphBuilder&;
constexpr Case kCases[] = {
    {"node 0 (RELU): tensor 7 is not one of the subgraph's 1",
     [](G g) { g.AddNode(OpCode::kRelu, {7}, {}); }},
    {"node 0 (RELU): tensor -1 is not one", [](G g) { g.AddNode(OpCode::kRelu, {0}, {kOmitted}); }},
    {"node 0 (RELU): tensor 0 is written twice", [](G g) { g.AddNode(OpCode::kRelu, {0}, {0}); }},
    {"node 0 (RELU): tensor 1 is a constant",
     [](G g) { g.AddNode(OpCode::kRelu, {0}, {g.Constant<float>({}, {1})}); }},
    {"node 0 (RELU): tensor 1 is read before anything writes it",
     [](G g) { g.Apply(OpCode::kRelu, {g.Value(kFloat32)}); }},
    {"output 0: tensor 1 is read before", [](G g) { g.Output(g.Value(kFloat32)); }},
    {"node 0 (IF): subgraph 3 is not one of the model's 1",
     [](G g) { g.Apply(OpCode::kIf, {0}, IfOptions{.then_subgraph = 3}); }},
    {"subgraph 0 calls itself", [](G g) { g.Apply(OpCode::kWhile, {0}); }},
    {"tensor 1 ('v'): shape [-2] has a negative extent", [](G g) { g.Value(kInt8, {-2}, "v"); }},
    {"tensor 1: shape [65536, 65536, 65536] is past the limit",
     [](G g) { g.Value(kInt8, {65536, 65536, 65536}); }},
    {"tensor 1: it has 4 bytes of data, but float32 [2] takes 8",
     [](G g) { g.Constant<float>({2}, {1}); }},
    {"tensor 1: a variable cannot have constant data",
     [](G g) { g.info(g.Constant<float>({}, {1})).is_variable = true; }},
    {"tensor 1: each bool must be stored as 0 or 1",
     [](G g) { g.info(g.Constant<uint8_t>({}, {2})).tensor.type = kBool; }},
    {"tensor 1: a resource cannot have constant data",
     [](G g) { g.info(g.Constant<int32_t>({}, {2})).tensor.type = kResource; }},
    {"tensor 1: a buffer of 13 bytes does not hold 2 strings", [](G g) { g.Strings({2}, {"a"}); }},
    {"tensor 0 ('x'): it has 3 scales but 0 zero points",
     [](G g) { g.Quantize(0, {.scales = kScales}); }},
    {"tensor 0 ('x'): its 3 scales do not match axis 1 of shape [3, 4]",
     [](G g) { g.Quantize(0, {.scales = kScales, .zero_points = kZeroPoints, .axis = 1}); }},
    {"tensor 0 ('x'): its 3 scales do not match axis 2",
     [](G g) { g.Quantize(0, {.scales = kScales, .zero_points = kZeroPoints, .axis = 2}); }},
    {"tensor 0 ('x'): zero point 4294967296 does not fit",
     [](G g) { g.Quantize(0, 1, int64_t{1} << 32); }},
    {"tensor 0 ('x'): a block of shape [4] needs a positive extent for each axis of shape [3, 4]",
     [](G g) { AddBlocks(g, {4}); }},
    {"tensor 0 ('x'): a block of shape [1, 0] needs", [](G g) { AddBlocks(g, {1, 0}); }},
    {"tensor 0 ('x'): the scales of blocks have shape [3, 1], which does not broadcast to the [2, "
     "2]",
     [](G g) { AddBlocks(g, {2, 3}); }},
    {"tensor 0 ('x'): its block scales, tensor 0, must be a dense float32 constant of 3",
     [](G g) {
       AddBlocks(g, {1, 4});
       g.info(0).block_scales = 0;
     }},
    {"tensor 1: its sparsity must describe each axis",
     [](G g) { AddSparse(g, [](Sparsity& s) { s.axes.pop_back(); }); }},
    {"tensor 1: traversal order [0, 0, 2] must list each axis once",
     [](G g) { AddSparse(g, [](Sparsity& s) { s.traversal_order[1] = 0; }); }},
    {"tensor 1: a sparse block of 3 does not divide axis 1",
     [](G g) { AddSparse(g, [](Sparsity& s) { s.axes[2].dense_size = 3; }); }},
    {"tensor 1: a dense axis has size 5, not 2",
     [](G g) { AddSparse(g, [](Sparsity& s) { s.axes[0].dense_size = 5; }); }},
    {"tensor 1: a sparse axis needs 3 segment bounds",
     [](G g) { AddSparse(g, [](Sparsity& s) { s.axes[1].segments[1] = 9; }); }},
    {"tensor 1: sparse index 2 is outside an axis of 2",
     [](G g) { AddSparse(g, [](Sparsity& s) { s.axes[1].indices[0] = 2; }); }},
    {"tensor 1: its 8 bytes do not hold 8 stored float32 elements",
     [](G g) { AddSparse(g, [](Sparsity& s) { s.axes[1] = {.dense_size = 2}; }); }},
    {"signature 's': the name 'x' is repeated",
     [](G g) {
       g.Input(kInt8, {}, "x");
       g.AddSignature("s");
     }},
};

TEST(Validate, NamesThePlaceAndTheRule) {
  for (const Case& row : kCases) {
    GraphBuilder builder;
    SubgraphBuilder main = builder.main();
    main.Input(kFloat32, {3, 4}, "x");
    row.spoil(main);
    const Status status = Validate(builder.Build());
    EXPECT_EQ(status.message().substr(0, row.message.size()), row.message) << status.message();
  }
}

TEST(Validate, NeedsASubgraph) { EXPECT_EQ(Validate({}).message(), "the model has no subgraphs"); }

// Each subgraph calls the next twice, so a check that follows every path would never end.
Graph NestedCalls(int depth) {
  GraphBuilder builder;
  SubgraphBuilder caller = builder.main();
  for (int i = 0; i < depth; ++i) {
    const SubgraphBuilder callee = builder.AddSubgraph();
    caller.AddNode(OpCode::kIf, {}, {}, IfOptions{callee.index(), callee.index()});
    caller = callee;
  }
  return builder.Build();
}

TEST(Validate, LimitsTheDepthOfCalls) {
  EXPECT_TRUE(Validate(NestedCalls(kMaxCallDepth)).ok());
  EXPECT_EQ(Validate(NestedCalls(kMaxCallDepth + 1)).code(), StatusCode::kUnsupported);
}

}  // namespace
}  // namespace darter
