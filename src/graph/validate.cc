#include "graph/validate.h"

#include <algorithm>
#include <vector>

#include "base/check.h"
#include "format/context.h"
#include "graph/calls.h"
#include "graph/validate_tensor.h"

namespace darter {
namespace {

Status RequireTensor(const Subgraph& subgraph, int32_t index) {
  REQUIRE(index >= 0 && index < std::ssize(subgraph.tensors),
          "tensor {} is not one of the subgraph's {}", index, subgraph.tensors.size());
  return {};
}

Status RequireSubgraph(const Graph& graph, int32_t index) {
  REQUIRE(index >= 0 && index < std::ssize(graph.subgraphs),
          "subgraph {} is not one of the model's {}", index, graph.subgraphs.size());
  return {};
}

// Follows, in execution order, which tensors have a value.
class Dataflow {
 public:
  explicit Dataflow(const Subgraph& subgraph)
      : subgraph_(subgraph), written_(subgraph.tensors.size()) {}

  Status Read(int32_t index) const {
    RETURN_IF_ERROR(RequireTensor(subgraph_, index));
    const TensorInfo& info = subgraph_.tensors[index];
    REQUIRE(written_[index] || info.is_constant() || info.is_variable,
            "tensor {} is read before anything writes it", index);
    return {};
  }

  Status Write(int32_t index) {
    RETURN_IF_ERROR(RequireTensor(subgraph_, index));
    const TensorInfo& info = subgraph_.tensors[index];
    REQUIRE(!info.is_constant(), "tensor {} is a constant and cannot be written", index);
    REQUIRE(!written_[index] || info.is_variable, "tensor {} is written twice", index);
    written_[index] = true;
    return {};
  }

 private:
  const Subgraph& subgraph_;
  std::vector<bool> written_;
};

Status ValidateNode(const Graph& graph, const Subgraph& subgraph, const Node& node,
                    Dataflow& dataflow) {
  for (const int32_t index : node.inputs) {
    if (index != kOmitted) RETURN_IF_ERROR(dataflow.Read(index));
  }
  for (const int32_t index : node.outputs) RETURN_IF_ERROR(dataflow.Write(index));
  for (const int32_t index : node.intermediates) RETURN_IF_ERROR(RequireTensor(subgraph, index));
  for (const int32_t index : CalledSubgraphs(node)) RETURN_IF_ERROR(RequireSubgraph(graph, index));
  return {};
}

Status ValidateSubgraph(const Graph& graph, const Subgraph& subgraph) {
  for (size_t i = 0; i < subgraph.tensors.size(); ++i) {
    const TensorInfo& info = subgraph.tensors[i];
    RETURN_IF_ERROR(AtTensor(i, info, ValidateTensor(subgraph, info)));
  }
  Dataflow dataflow(subgraph);
  for (size_t i = 0; i < subgraph.inputs.size(); ++i) {
    const Status status = dataflow.Write(subgraph.inputs[i]);
    REQUIRE(status.ok(), "input {}: {}", i, status.message());
  }
  for (size_t i = 0; i < subgraph.nodes.size(); ++i) {
    const Node& node = subgraph.nodes[i];
    RETURN_IF_ERROR(AtNode(i, node, ValidateNode(graph, subgraph, node, dataflow)));
  }
  for (size_t i = 0; i < subgraph.outputs.size(); ++i) {
    const Status status = dataflow.Read(subgraph.outputs[i]);
    REQUIRE(status.ok(), "output {}: {}", i, status.message());
  }
  return {};
}

constexpr int kUnvisited = -2;
constexpr int kInProgress = -1;

// Sets heights[index] to the length of the longest chain of calls that starts there.
Status MeasureCalls(const Graph& graph, int32_t index, int depth, std::vector<int>& heights) {
  REQUIRE(heights[index] != kInProgress, "subgraph {} calls itself", index);
  if (depth + std::max(heights[index], 0) > kMaxCallDepth) {
    return Unsupported("subgraph calls are nested more than {} deep", kMaxCallDepth);
  }
  if (heights[index] != kUnvisited) return {};
  heights[index] = kInProgress;
  int height = 0;
  for (const Node& node : graph.subgraphs[index].nodes) {
    for (const int32_t callee : CalledSubgraphs(node)) {
      RETURN_IF_ERROR(MeasureCalls(graph, callee, depth + 1, heights));
      height = std::max(height, heights[callee] + 1);
    }
  }
  heights[index] = height;
  return {};
}

Status ValidatePorts(const Subgraph& subgraph, std::span<const Signature::Port> ports) {
  for (size_t i = 0; i < ports.size(); ++i) {
    RETURN_IF_ERROR(RequireTensor(subgraph, ports[i].tensor));
    REQUIRE(i == 0 || ports[i - 1].name < ports[i].name,
            "the name '{}' is repeated or out of order", ports[i].name);
  }
  return {};
}

Status ValidateSignature(const Graph& graph, const Signature& signature) {
  RETURN_IF_ERROR(RequireSubgraph(graph, signature.subgraph));
  const Subgraph& subgraph = graph.subgraphs[signature.subgraph];
  RETURN_IF_ERROR(ValidatePorts(subgraph, signature.inputs));
  return ValidatePorts(subgraph, signature.outputs);
}

}  // namespace

Status Validate(const Graph& graph) {
  REQUIRE(!graph.subgraphs.empty(), "the model has no subgraphs");
  for (size_t i = 0; i < graph.subgraphs.size(); ++i) {
    RETURN_IF_ERROR(AtSubgraph(i, ValidateSubgraph(graph, graph.subgraphs[i])));
  }
  std::vector<int> heights(graph.subgraphs.size(), kUnvisited);
  for (int32_t i = 0; i < std::ssize(heights); ++i) {
    RETURN_IF_ERROR(MeasureCalls(graph, i, 0, heights));
  }
  for (const Signature& signature : graph.signatures) {
    const Status status = ValidateSignature(graph, signature);
    REQUIRE(status.ok(), "signature '{}': {}", signature.key, status.message());
  }
  return {};
}

}  // namespace darter
