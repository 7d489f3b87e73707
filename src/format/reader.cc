#include "format/reader.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/check.h"
#include "format/context.h"
#include "format/flat_table.h"
#include "format/mapped_file.h"
#include "format/read_options.h"
#include "format/read_tensors.h"
#include "format/rules.h"
#include "format/schema.h"
#include "format/source.h"

namespace darter {
namespace {

// Gives nodes with nothing but the operator filled in.
std::vector<Node> ReadOperatorCodes(const FlatTables& tables) {
  using enum schema::operator_code::Slot;
  std::vector<Node> codes(tables.size());
  for (size_t i = 0; i < tables.size(); ++i) {
    const FlatTable table = tables[i];
    const OperatorName name = ReadOperatorName(table);
    codes[i].code = name.code;
    codes[i].custom_name = name.custom_name;
    codes[i].version = table.Scalar<int32_t>(kVersion, 1);
  }
  return codes;
}

Status ReadNode(Source& source, const FlatTable& table, std::span<const Node> codes, Node& node) {
  using enum schema::node::Slot;
  const auto code = table.Scalar<uint32_t>(kOperatorCode);
  REQUIRE(code < codes.size(), "operator code {} is not one of the model's {}", code, codes.size());
  node = codes[code];
  source.Spend(node.custom_name.size());
  node.inputs = source.Array<int32_t>(table, kInputs);
  node.outputs = source.Array<int32_t>(table, kOutputs);
  node.intermediates = source.Array<int32_t>(table, kIntermediates);
  node.custom_options = ElementsOf<uint8_t>(ReadCustomOptions(source.file(), table));
  ASSIGN_OR_RETURN(node.options, ReadOptions(source, table));
  return {};
}

// The format cannot tell an empty constant from a tensor without data. It is one if nothing else
// gives it a value. Old converters also left RESHAPE a shape operand with no value at all.
void ResolveTensorsWithoutSource(Graph& graph, Subgraph& subgraph) {
  std::vector<bool> has_source(subgraph.tensors.size());
  const auto mark = [&](std::span<const int32_t> indices) {
    for (const size_t index : indices) {
      if (index < has_source.size()) has_source[index] = true;
    }
  };
  mark(subgraph.inputs);
  for (const Node& node : subgraph.nodes) {
    mark(node.outputs);
    mark(node.intermediates);
  }
  for (size_t i = 0; i < has_source.size(); ++i) {
    TensorInfo& info = subgraph.tensors[i];
    if (has_source[i] || info.is_variable || info.is_constant()) {
      has_source[i] = true;
    } else if (info.tensor.elements() == 0 || info.sparsity != nullptr) {
      SetConstantData(info.tensor, KeepBytes(graph, {}));
      has_source[i] = true;
    }
  }
  for (Node& node : subgraph.nodes) {
    if (node.code != OpCode::kReshape || node.inputs.size() != 2) continue;
    const size_t shape = node.inputs[1];
    if (shape < has_source.size() && !has_source[shape] &&
        subgraph.tensors[shape].tensor.rank() != 1) {
      node.inputs = node.inputs.first(1);
    }
  }
}

Status ResolveUntypedResults(Subgraph& subgraph) {
  for (const Node& node : subgraph.nodes) {
    if (!MayLeaveResultUntyped(node.code) || node.inputs.empty() || node.outputs.empty()) continue;
    const size_t input = node.inputs[0];
    const size_t output = node.outputs[0];
    if (std::max(input, output) >= subgraph.tensors.size()) continue;
    TensorInfo& result = subgraph.tensors[output];
    if (result.tensor.type != DType::kFloat32 || result.is_constant()) continue;
    result.tensor.type = subgraph.tensors[input].tensor.type;
    ASSIGN_OR_RETURN(result.tensor.bytes, ByteSize(result.tensor.type, result.tensor.shape));
  }
  return {};
}

Status ReadSubgraph(Source& source, const FlatTable& table, std::span<const Node> codes,
                    Subgraph& subgraph) {
  using enum schema::subgraph::Slot;
  subgraph.name = table.String(kName);
  ASSIGN_OR_RETURN(subgraph.tensors, ReadTensors(source, table.Tables(kTensors)));
  const auto inputs = source.Array<int32_t>(table, kInputs);
  const auto outputs = source.Array<int32_t>(table, kOutputs);
  subgraph.inputs.assign(inputs.begin(), inputs.end());
  subgraph.outputs.assign(outputs.begin(), outputs.end());
  const FlatTables nodes = table.Tables(kNodes);
  subgraph.nodes.resize(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    Node& node = subgraph.nodes[i];
    RETURN_IF_ERROR(AtNode(i, node, ReadNode(source, nodes[i], codes, node)));
  }
  ResolveTensorsWithoutSource(source.graph(), subgraph);
  return ResolveUntypedResults(subgraph);
}

std::vector<Signature::Port> ReadPorts(const FlatTables& tables) {
  std::vector<Signature::Port> ports(tables.size());
  for (size_t i = 0; i < tables.size(); ++i) {
    ports[i] = {.name = tables[i].String(schema::port::kName),
                .tensor = tables[i].Scalar<int32_t>(schema::port::kTensor)};
  }
  std::ranges::sort(ports, {}, &Signature::Port::name);
  return ports;
}

Signature ReadSignature(const FlatTable& table) {
  using enum schema::signature::Slot;
  return {.key = table.String(kKey),
          .subgraph = table.Scalar<int32_t>(kSubgraph),
          .inputs = ReadPorts(table.Tables(kInputs)),
          .outputs = ReadPorts(table.Tables(kOutputs))};
}

Status ReadModel(Source& source) {
  using enum schema::model::Slot;
  const FlatTable& model = source.model();
  Graph& graph = source.graph();
  RETURN_IF_ERROR(CheckVersion(model));
  graph.description = model.String(kDescription);

  const std::vector<Node> codes = ReadOperatorCodes(model.Tables(kOperatorCodes));
  const FlatTables subgraphs = model.Tables(kSubgraphs);
  graph.subgraphs.resize(subgraphs.size());
  for (size_t i = 0; i < subgraphs.size(); ++i) {
    RETURN_IF_ERROR(AtSubgraph(i, ReadSubgraph(source, subgraphs[i], codes, graph.subgraphs[i])));
  }

  const FlatTables signatures = model.Tables(kSignatures);
  for (size_t i = 0; i < signatures.size(); ++i) {
    graph.signatures.push_back(ReadSignature(signatures[i]));
  }

  const FlatTables metadata = model.Tables(kMetadata);
  for (size_t i = 0; i < metadata.size(); ++i) {
    ASSIGN_OR_RETURN(const auto bytes,
                     source.Buffer(metadata[i].Scalar<uint32_t>(schema::metadata::kBuffer)));
    graph.metadata.push_back({.name = metadata[i].String(schema::metadata::kName), .bytes = bytes});
  }
  return {};
}

Result<Graph> Read(MappedFile contents, const std::string& path) {
  const std::string subject = path.empty() ? "the model" : "'" + path + "'";
  REQUIRE(!contents.bytes.empty(), "{} is empty", subject);
  FlatBuffer file(contents.bytes);
  REQUIRE(file.HasIdentifier(schema::kIdentifier),
          "{} is not a .tflite file: bytes 4 to 7 are not '{}'", subject, schema::kIdentifier);

  Graph graph{.file = contents.bytes, .owners = {std::move(contents.owner)}};
  Source source(file, path, graph);
  const Status status = ReadModel(source);
  // Damage comes first, since it explains any other fault.
  const Status damage = file.status();
  REQUIRE(damage.ok(), "{} {}", subject, damage.message());
  if (!status.ok()) return Fail(status.code(), "cannot read {}: {}", subject, status.message());
  return graph;
}

}  // namespace

Result<Graph> ReadTfliteFile(const std::string& path) {
  ASSIGN_OR_RETURN(MappedFile file, MapFile(path));
  return Read(std::move(file), path);
}

Result<Graph> ReadTflite(std::span<const std::byte> bytes, std::shared_ptr<const void> owner) {
  return Read({.bytes = bytes, .owner = std::move(owner)}, {});
}

}  // namespace darter
