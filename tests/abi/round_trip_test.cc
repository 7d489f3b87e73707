#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <type_traits>
#include <vector>

#include "abi/builtin_data.h"
#include "abi/context.h"
#include "abi/import.h"
#include "darter/graph_builder.h"
#include "format/option_fields.h"
#include "graph/validate.h"
#include "tensorflow/lite/c/builtin_op_data.h"

namespace darter::abi {
namespace {

template <typename T>
std::vector<T> Copy(std::span<const T> values) {
  return {values.begin(), values.end()};
}

// Gives each field a value of its own. Lists have two entries, as the rank of the tests does.
struct Filler {
  void operator()(int slot, std::string_view& field) const { field = slot == 0 ? "one" : "two"; }
  template <typename T>
  void operator()(int slot, std::span<const T>& field) const {
    static constexpr T kValues[] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
    field = {kValues + slot, 2};
  }
  template <typename T>
  void operator()(int slot, T& field) const {
    field =
        static_cast<T>(std::is_enum_v<T> || std::is_same_v<T, bool> ? slot == marked : slot + 2);
  }
  int marked;
};

std::vector<std::string> Fields(const Options& options) {
  std::vector<std::string> fields;
  VisitFields(options.tag(), options, [&]<typename T>(int /*slot*/, const T& field) {
    if constexpr (std::is_enum_v<T>) {
      fields.push_back(std::to_string(static_cast<int>(field)));
    } else {
      fields.push_back(testing::PrintToString(field));
    }
  });
  return fields;
}

TEST(BuiltinData, EveryFieldComesBack) {
  int structs = 0;
  for (int number = 0; !Name(static_cast<OpCode>(number)).empty(); ++number) {
    const auto code = static_cast<OpCode>(number);
    Graph keeper;
    const int tag = ImportOptions(code, *ExportOptions(code, {}, keeper), 2, keeper)->tag();
    structs += tag != 0;
    // These have fields that LiteRT leaves out or lengthens.
    if (code == OpCode::kResizeBilinear || code == OpCode::kStablehloComposite ||
        code == OpCode::kStablehloReduceWindow) {
      continue;
    }
    for (int marked = 0; marked < 8; ++marked) {
      Options options = VisitFields(tag, {}, Filler{marked});
      if (code == OpCode::kFullyConnected) {
        auto shared = options.as<FullyConnectedOptions>();
        shared.quant_spec = {};  // Nodes that have one never cross the C interface.
        options = shared;
      }
      const void* data = *ExportOptions(code, options, keeper);
      EXPECT_EQ(Fields(*ImportOptions(code, data, 2, keeper)), Fields(options)) << Name(code);
    }
  }
  EXPECT_EQ(structs, 77);
}

TEST(BuiltinData, ListsFitTheirArrays) {
  Graph keeper;
  const int64_t window[] = {2, 3};
  const StablehloReduceWindowOptions options{.window_dimensions = window};
  const void* data = *ExportOptions(OpCode::kStablehloReduceWindow, options, keeper);
  const auto back = ImportOptions(OpCode::kStablehloReduceWindow, data, 2, keeper)
                        ->as<StablehloReduceWindowOptions>();
  EXPECT_EQ(Copy(back.window_dimensions), (std::vector<int64_t>{2, 3}));
  EXPECT_EQ(Copy(back.window_strides), (std::vector<int64_t>{1, 1}));
  EXPECT_EQ(Copy(back.padding), (std::vector<int64_t>{0, 0, 0, 0}));

  const int32_t nine[9] = {};
  EXPECT_EQ(ExportOptions(OpCode::kSqueeze, SqueezeOptions{nine}, keeper).status().message(),
            "an option has 9 values, and its C struct holds 8");
  const TfLiteSqueezeParams negative{{}, -1};
  EXPECT_FALSE(ImportOptions(OpCode::kSqueeze, &negative, 2, keeper).ok());
}

TEST(ImportNodes, TakesOnlyWhatTheNodesUse) {
  GraphBuilder builder;
  SubgraphBuilder main = builder.main();
  const int32_t x = main.Quantize(main.Input(DType::kInt8, {-1, 2}, "x"), 0.5F, 3);
  const int32_t first = main.Apply(OpCode::kRelu, {x});
  const float scales[] = {0.25F, 0.125F};
  const int64_t zeros[] = {0, 0};
  const int32_t weights =
      main.Quantize(main.Constant<int8_t>({2, 2}, {1, 2, 3, 4}), {scales, zeros});
  const int32_t y = main.Apply(OpCode::kFullyConnected, {first, weights, kOmitted},
                               FullyConnectedOptions{.activation = Activation::kRelu6});
  main.Output(y, "y");
  const Graph graph = builder.Build();

  Context context(graph, 0, 1);
  const int32_t node = 1;
  const Result<Imported> imported = ImportNodes(context, {&node, 1}, {&y, 1});
  ASSERT_TRUE(imported.ok()) << imported.status().message();
  EXPECT_EQ(Validate(imported->graph).message(), "");
  EXPECT_EQ(imported->host_tensors, (std::vector{first, weights, y}));
  const Subgraph& part = imported->graph.subgraphs[0];
  EXPECT_EQ(part.inputs, std::vector{0});
  EXPECT_EQ(part.outputs, std::vector{2});
  EXPECT_EQ(Copy(part.nodes[0].inputs), (std::vector{0, 1, kOmitted}));
  EXPECT_EQ(part.nodes[0].options.as<FullyConnectedOptions>().activation, Activation::kRelu6);
  EXPECT_EQ(part.tensors[0].tensor.quantization.zero_point(), 3);
  EXPECT_EQ(part.tensors[1].tensor.data, graph.subgraphs[0].tensors[weights].tensor.data);
  EXPECT_EQ(Copy(part.tensors[1].tensor.quantization.scales), (std::vector{0.25F, 0.125F}));
  EXPECT_EQ(part.tensors[2].name, "y");
}

}  // namespace
}  // namespace darter::abi
