#include "darter/graph_builder.h"

#include <algorithm>

#include "darter/packed_views.h"
#include "format/graph_storage.h"
#include "format/option_fields.h"

namespace darter {
namespace {

// Gives the graph its own copy of what an option points to.
struct FieldKeeper {
  void operator()(int /*slot*/, std::string_view& field) const { field = KeepCopy(*graph, field); }
  template <typename T>
  void operator()(int /*slot*/, std::span<const T>& field) const {
    field = KeepCopy(*graph, field);
  }
  template <typename T>
  void operator()(int /*slot*/, T& /*field*/) const {}

  Graph* graph;
};

// Zero for a shape that validation will refuse.
size_t BytesOrZero(DType type, const Shape& shape) {
  const Result<size_t> bytes = ByteSize(type, shape);
  return bytes.ok() ? *bytes : 0;
}

std::vector<Signature::Port> PortsOf(const Subgraph& subgraph, std::span<const int32_t> tensors) {
  std::vector<Signature::Port> ports;
  for (const int32_t tensor : tensors) {
    ports.push_back({.name = subgraph.tensors[tensor].name, .tensor = tensor});
  }
  std::ranges::sort(ports, {}, &Signature::Port::name);
  return ports;
}

}  // namespace

int32_t SubgraphBuilder::AddTensor(const TensorInfo& info) {
  TensorInfo kept = info;
  Tensor& tensor = kept.tensor;
  kept.name = KeepCopy(*graph_, kept.name);
  if (kept.shape_signature.rank() != tensor.rank()) kept.shape_signature = tensor.shape;
  if (kept.sparsity != nullptr) kept.sparsity = &Keep(*graph_, *kept.sparsity);
  if (kept.is_constant()) {
    SetConstantData(tensor, KeepBytes(*graph_, tensor.raw()));
  } else {
    tensor.bytes = BytesOrZero(tensor.type, tensor.shape);
  }
  const auto index = static_cast<int32_t>(subgraph().tensors.size());
  subgraph().tensors.push_back(kept);
  return Quantize(index, tensor.quantization);
}

void SubgraphBuilder::AddNode(const Node& node) {
  subgraph().nodes.push_back(
      {.code = node.code,
       .custom_name = KeepCopy(*graph_, node.custom_name),
       .version = node.version,
       .inputs = KeepCopy(*graph_, node.inputs),
       .outputs = KeepCopy(*graph_, node.outputs),
       .intermediates = KeepCopy(*graph_, node.intermediates),
       .options = VisitFields(node.options.tag(), node.options, FieldKeeper{graph_}),
       .custom_options = KeepCopy(*graph_, node.custom_options)});
}

int32_t SubgraphBuilder::Value(DType type, const Shape& shape, std::string_view name) {
  return AddTensor({.name = name, .tensor = {.type = type, .shape = shape}});
}

int32_t SubgraphBuilder::Input(DType type, const Shape& shape, std::string_view name) {
  Shape concrete;
  for (const int32_t extent : shape) concrete.push_back(extent == -1 ? 1 : extent);
  const int32_t tensor = Value(type, concrete, name);
  info(tensor).shape_signature = shape;
  subgraph().inputs.push_back(tensor);
  return tensor;
}

int32_t SubgraphBuilder::Variable(DType type, const Shape& shape, std::string_view name) {
  const int32_t tensor = Value(type, shape, name);
  info(tensor).is_variable = true;
  return tensor;
}

void SubgraphBuilder::Output(int32_t tensor, std::string_view name) {
  if (!name.empty()) info(tensor).name = KeepCopy(*graph_, name);
  subgraph().outputs.push_back(tensor);
}

int32_t SubgraphBuilder::Constant(DType type, const Shape& shape,
                                  std::span<const std::byte> bytes) {
  const int32_t tensor = Value(type, shape);
  SetConstantData(info(tensor).tensor, KeepBytes(*graph_, bytes));
  return tensor;
}

int32_t SubgraphBuilder::Strings(const Shape& shape, const std::vector<std::string_view>& values) {
  int64_t characters = 0;
  for (const std::string_view value : values) characters += std::ssize(value);
  const Result<size_t> size = StringsWriter::BytesFor(std::ssize(values), characters);
  if (!size.ok()) return Constant(DType::kString, shape, {});  // Validation refuses this.
  std::vector<std::byte> bytes(*size);
  StringsWriter writer(bytes.data(), std::ssize(values));
  for (const std::string_view value : values) writer.Append(value);
  return Constant(DType::kString, shape, bytes);
}

int32_t SubgraphBuilder::Quantize(int32_t tensor, float scale, int64_t zero_point) {
  return Quantize(tensor, {.scales = {&scale, 1}, .zero_points = {&zero_point, 1}});
}

int32_t SubgraphBuilder::Quantize(int32_t tensor, const Quantization& quantization) {
  Quantization kept = quantization;
  kept.scales = KeepCopy(*graph_, kept.scales);
  kept.zero_points = KeepCopy(*graph_, kept.zero_points);
  if (kept.blocks != nullptr) {
    BlockQuantization blocks = *kept.blocks;
    const auto hold = [&](Tensor& values) {
      const int32_t holder = Constant(
          values.type, values.shape,
          {static_cast<const std::byte*>(values.data), BytesOrZero(values.type, values.shape)});
      values = info(holder).tensor;
      return holder;
    };
    const int32_t scales = hold(blocks.scales);
    const int32_t zero_points = blocks.has_zero_points() ? hold(blocks.zero_points) : kOmitted;
    info(tensor).block_scales = scales;
    info(tensor).block_zero_points = zero_points;
    kept.blocks = &Keep(*graph_, blocks);
  }
  info(tensor).tensor.quantization = kept;
  return tensor;
}

void SubgraphBuilder::AddNode(OpCode code, const std::vector<int32_t>& inputs,
                              const std::vector<int32_t>& outputs, const Options& options) {
  AddNode({.code = code, .inputs = inputs, .outputs = outputs, .options = options});
}

int32_t SubgraphBuilder::Apply(OpCode code, const std::vector<int32_t>& inputs,
                               const Options& options) {
  const Tensor& first = info(inputs.front()).tensor;
  const int32_t output = AddTensor(
      {.tensor = {.type = first.type, .shape = first.shape, .quantization = first.quantization}});
  AddNode(code, inputs, {output}, options);
  return output;
}

void SubgraphBuilder::AddSignature(std::string_view key) {
  graph_->signatures.push_back({.key = KeepCopy(*graph_, key),
                                .subgraph = index_,
                                .inputs = PortsOf(subgraph(), subgraph().inputs),
                                .outputs = PortsOf(subgraph(), subgraph().outputs)});
}

TensorInfo& SubgraphBuilder::info(int32_t tensor) { return subgraph().tensors[tensor]; }

GraphBuilder::GraphBuilder() : graph_(std::make_unique<Graph>()) { AddSubgraph("main"); }

SubgraphBuilder GraphBuilder::AddSubgraph(std::string_view name) {
  graph_->subgraphs.push_back({.name = KeepCopy(*graph_, name)});
  return {*graph_, static_cast<int32_t>(graph_->subgraphs.size()) - 1};
}

void GraphBuilder::SetDescription(std::string_view description) {
  graph_->description = KeepCopy(*graph_, description);
}

void GraphBuilder::AddMetadata(std::string_view name, std::span<const std::byte> bytes) {
  graph_->metadata.push_back({.name = KeepCopy(*graph_, name), .bytes = KeepBytes(*graph_, bytes)});
}

}  // namespace darter
