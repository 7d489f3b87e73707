#include "format/sample_graph.h"

#include <type_traits>

#include "darter/graph_builder.h"
#include "format/option_fields.h"

namespace darter {
namespace {

void AddWeights(SubgraphBuilder& main) {
  const float scales[] = {0.5F, 0.25F};
  const int64_t zero_points[] = {0, 3};
  main.Quantize(main.Constant<int8_t>({3, 2}, {1, 2, 3, 4, 5, 6}),
                {.scales = scales, .zero_points = zero_points, .axis = 1});

  const std::byte nibbles[] = {std::byte{0x21}, std::byte{0xF7}};
  Float16 block_scales[] = {Float16(1), Float16(2)};
  BlockQuantization blocks{
      .shape = {1, 2},
      .scales = {.type = DType::kFloat16, .shape = {1, 2}, .data = block_scales},
      .given_by_size = true};
  main.Quantize(main.Constant(DType::kInt4, {1, 4}, nibbles), {.blocks = &blocks});
  int8_t block_zero_point = 3;
  blocks.zero_points = {.type = DType::kInt8, .shape = {1, 1}, .data = &block_zero_point};
  blocks.shape = {2, 1};
  blocks.given_by_size = false;
  main.Quantize(main.Constant(DType::kInt4, {2, 2}, nibbles), {.blocks = &blocks});

  const Sparsity sparsity{
      .traversal_order = {0, 1, 2},
      .block_map = {1},
      .axes = {{.dense_size = 2}, {.segments = {0, 1, 1}, .indices = {1}}, {.dense_size = 2}}};
  float stored[] = {7, 8};
  main.AddTensor({.name = "sparse",
                  .tensor = {.shape = {2, 4}, .data = stored, .bytes = sizeof(stored)},
                  .sparsity = &sparsity});

  main.Strings({2}, {"one", ""});
  main.Constant<int64_t>({}, {-1});
  main.Constant<bool>({2}, {true, false});
  main.Constant<int32_t>({0}, std::span<const int32_t>());
}

class Printer {
 public:
  template <typename... Values>
  void Line(const Values&... values) {
    ((Print(values), text_ += ' '), ...);
    text_ += '\n';
  }
  const std::string& text() const { return text_; }

 private:
  template <typename T>
  void Print(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      text_ += std::to_string(static_cast<int>(value));
    } else if constexpr (std::is_arithmetic_v<T>) {
      text_ += std::to_string(value);
    } else {
      text_ += '[';
      for (const auto& item : value) (Print(item), text_ += ',');
      text_ += ']';
    }
  }

  std::string text_;
};

void DumpTensor(const TensorInfo& info, Printer& out) {
  const Tensor& tensor = info.tensor;
  const Quantization& q = tensor.quantization;
  out.Line(info.name, tensor.type, tensor.shape, info.shape_signature, info.is_variable);
  out.Line(q.scales, q.zero_points, q.axis, info.block_scales, info.block_zero_points);
  if (q.blocks != nullptr) out.Line(q.blocks->shape, q.blocks->given_by_size);
  if (info.is_constant()) out.Line(tensor.raw());
  if (info.sparsity == nullptr) return;
  out.Line(info.sparsity->traversal_order, info.sparsity->block_map);
  for (const auto& axis : info.sparsity->axes) {
    out.Line(axis.dense_size, axis.segments, axis.indices);
  }
}

}  // namespace

Graph SampleGraph() {
  GraphBuilder builder;
  builder.SetDescription("a sample");
  builder.AddMetadata("note", std::as_bytes(std::span("text")));

  SubgraphBuilder body = builder.AddSubgraph("body");
  body.Output(body.Apply(OpCode::kGelu, {body.Input(DType::kFloat32, {1, 2}, "in")}), "out");
  body.AddSignature("inner");

  SubgraphBuilder main = builder.main();
  const int32_t x = main.Input(DType::kFloat32, {-1, 2}, "x");
  const int32_t a = main.Quantize(main.Input(DType::kUInt8, {}, "a"), 0.5F, 128);
  AddWeights(main);
  const int32_t new_shape[] = {-1, 2};
  const int32_t reshaped = main.Apply(OpCode::kReshape, {x}, ReshapeOptions{new_shape});
  const int32_t called =
      main.Apply(OpCode::kStablehloComposite, {reshaped},
                 StablehloCompositeOptions{.name = "f", .decomposition_subgraph = body.index()});
  const int32_t inputs[] = {called, kOmitted, a, main.Variable(DType::kInt16, {4})};
  const int32_t outputs[] = {main.Value(DType::kFloat32)};
  const int32_t intermediates[] = {main.Quantize(main.Value(DType::kInt16), 2)};
  const uint8_t custom_options[] = {1, 2, 3};
  main.AddNode({.custom_name = "Mine",
                .version = 2,
                .inputs = inputs,
                .outputs = outputs,
                .intermediates = intermediates,
                .custom_options = custom_options});
  main.Output(outputs[0], "y");
  main.AddSignature("serving_default");
  return builder.Build();
}

std::string Dump(const Graph& graph) {
  Printer out;
  out.Line(graph.description);
  for (const Subgraph& subgraph : graph.subgraphs) {
    out.Line(subgraph.name, subgraph.inputs, subgraph.outputs);
    for (const TensorInfo& info : subgraph.tensors) DumpTensor(info, out);
    for (const Node& node : subgraph.nodes) {
      out.Line(node.code, node.custom_name, node.version, node.inputs, node.outputs,
               node.intermediates, node.custom_options, node.options.tag());
      VisitFields(node.options.tag(), node.options, [&](int, auto field) { out.Line(field); });
    }
  }
  for (const Signature& signature : graph.signatures) {
    out.Line(signature.key, signature.subgraph, signature.inputs.size());
    for (const Signature::Port& port : signature.inputs) out.Line(port.name, port.tensor);
    for (const Signature::Port& port : signature.outputs) out.Line(port.name, port.tensor);
  }
  for (const Metadata& metadata : graph.metadata) out.Line(metadata.name, metadata.bytes);
  return out.text();
}

}  // namespace darter
