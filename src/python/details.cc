#include "python/details.h"

#include <vector>

#include "python/arrays.h"

namespace darter::python {
namespace {

nb::object IntArray(std::span<const int32_t> values) { return CopyToArray(values); }

nb::object ScalarType(DType type) { return NumPyType(type).attr("type"); }

nb::object BlockScales(const Subgraph& subgraph, const TensorInfo& info) {
  return CopyToArray(subgraph.tensors[info.block_scales].tensor).attr("ravel")();
}

nb::dict QuantizationDetails(const Subgraph& subgraph, const TensorInfo& info) {
  const Quantization& quantization = info.tensor.quantization;
  const std::vector<int32_t> zero_points(quantization.zero_points.begin(),
                                         quantization.zero_points.end());
  nb::dict details;
  details["scales"] = info.block_scales == kOmitted ? CopyToArray(quantization.scales)
                                                    : BlockScales(subgraph, info);
  details["zero_points"] = IntArray(zero_points);
  details["quantized_dimension"] = quantization.axis;
  details["block_size"] = quantization.blocks == nullptr ? 0 : quantization.blocks->shape.back();
  return details;
}

nb::dict SparsityDetails(const Sparsity* sparsity) {
  nb::dict details;
  if (sparsity == nullptr) return details;
  nb::list axes;
  for (const Sparsity::Axis& axis : sparsity->axes) {
    nb::dict entry;
    entry["format"] = axis.segments.empty() ? 0 : 1;
    if (axis.segments.empty()) {
      entry["dense_size"] = axis.dense_size;
    } else {
      entry["array_segments"] = IntArray(axis.segments);
      entry["array_indices"] = IntArray(axis.indices);
    }
    axes.append(entry);
  }
  details["traversal_order"] = IntArray(sparsity->traversal_order);
  if (!sparsity->block_map.empty()) details["block_map"] = IntArray(sparsity->block_map);
  details["dim_metadata"] = axes;
  return details;
}

nb::list TypesOf(const Subgraph& subgraph, std::span<const int32_t> indices) {
  nb::list types;
  for (const int32_t index : indices) {
    if (index != kOmitted) types.append(ScalarType(subgraph.tensors[index].tensor.type));
  }
  return types;
}

nb::dict PortDetails(std::span<const Signature::Port> ports) {
  nb::dict details;
  for (const Signature::Port& port : ports) details[Text(port.name)] = port.tensor;
  return details;
}

}  // namespace

nb::dict TensorDetails(const Subgraph& subgraph, int32_t index, const Shape& current_shape) {
  const TensorInfo& info = subgraph.tensors[index];
  const Quantization& quantization = info.tensor.quantization;
  // The pair is zero unless one scale serves the whole tensor.
  const Quantization whole = quantization.per_channel() ? Quantization{} : quantization;
  const bool has_signature = info.shape_signature != info.tensor.shape;
  nb::dict details;
  details["name"] = Text(info.name);
  details["index"] = index;
  details["shape"] = IntArray(current_shape.span());
  details["shape_signature"] =
      IntArray((has_signature ? info.shape_signature : current_shape).span());
  details["dtype"] = ScalarType(info.tensor.type);
  details["quantization"] = nb::make_tuple(whole.scale(), whole.zero_point());
  details["quantization_parameters"] = QuantizationDetails(subgraph, info);
  details["sparsity_parameters"] = SparsityDetails(info.sparsity);
  return details;
}

nb::dict NodeDetails(const Subgraph& subgraph, int32_t index) {
  const Node& node = subgraph.nodes[index];
  nb::dict details;
  details["index"] = index;
  details["op_name"] = Text(node.name());
  details["inputs"] = IntArray(node.inputs);
  details["outputs"] = IntArray(node.outputs);
  details["operand_types"] = TypesOf(subgraph, node.inputs);
  details["result_types"] = TypesOf(subgraph, node.outputs);
  return details;
}

nb::dict SignatureDetails(const Graph& graph) {
  nb::dict details;
  for (const Signature& signature : graph.signatures) {
    nb::dict ports;
    ports["inputs"] = PortDetails(signature.inputs);
    ports["outputs"] = PortDetails(signature.outputs);
    details[Text(signature.key)] = ports;
  }
  return details;
}

}  // namespace darter::python
