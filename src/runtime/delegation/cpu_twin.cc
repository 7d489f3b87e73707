#include "runtime/delegation/cpu_twin.h"

#include <algorithm>
#include <unordered_map>

#include "base/check.h"
#include "format/graph_storage.h"
#include "graph/calls.h"

namespace darter {
namespace {

// Copies a partition into the last subgraph of a new graph. Its inputs are the first tensors.
class Extractor {
 public:
  Extractor(const Graph& graph, int32_t subgraph, const Partition& partition)
      : graph_(graph), source_(graph.subgraphs[subgraph]) {
    copy.subgraphs.resize(graph.subgraphs.size() + 1);
    for (const int32_t input : partition.inputs) AddTensor(input);
    for (int32_t id = 0; id < std::ssize(partition.inputs); ++id) {
      const TensorInfo& info = body().tensors[id];
      if (!info.is_constant() && !info.is_variable) body().inputs.push_back(id);
    }
    for (const int32_t index : partition.nodes) {
      const Node& node = source_.nodes[index];
      for (size_t i = 0; i < node.inputs.size(); ++i) {
        const int32_t offered = partition.subgraph->nodes[index].inputs[i];
        if (offered == node.inputs[i] || ids_.contains(node.inputs[i])) continue;
        AddNode({.code = OpCode::kDequantize,
                 .inputs = {&offered, 1},
                 .outputs = node.inputs.subspan(i, 1)});
      }
      places_.emplace_back(&node, body().nodes.size());
      AddNode(node);
    }
    for (const int32_t output : partition.outputs) body().outputs.push_back(AddTensor(output));
    for (size_t id = 0; id < body().tensors.size(); ++id) {
      const int32_t scales = AddTensor(body().tensors[id].block_scales);
      const int32_t zero_points = AddTensor(body().tensors[id].block_zero_points);
      body().tensors[id].block_scales = scales;
      body().tensors[id].block_zero_points = zero_points;
    }
  }

  // The operators that are registered for single nodes, for their copies.
  using ByNode = decltype(InterpreterOptions::node_operators);
  ByNode Translate(const ByNode& operators) const {
    ByNode translated;
    const auto carry = [&](const Node& original, const Node& copied) {
      const auto found = operators.find(&original);
      if (found != operators.end()) translated[&copied] = found->second;
    };
    for (const auto& [node, place] : places_) carry(*node, copy.subgraphs.back().nodes[place]);
    for (size_t callee = 0; callee < graph_.subgraphs.size(); ++callee) {
      const std::vector<Node>& nodes = copy.subgraphs[callee].nodes;
      for (size_t i = 0; i < nodes.size(); ++i) carry(graph_.subgraphs[callee].nodes[i], nodes[i]);
    }
    return translated;
  }

  Graph copy;

 private:
  Subgraph& body() { return copy.subgraphs.back(); }

  int32_t AddTensor(int32_t index) {
    if (index == kOmitted) return kOmitted;
    const auto [entry, is_new] = ids_.try_emplace(index, ids_.size());
    if (is_new) body().tensors.push_back(source_.tensors[index]);
    return entry->second;
  }

  void AddNode(Node node) {
    for (std::span<const int32_t>* list : {&node.inputs, &node.outputs, &node.intermediates}) {
      std::vector<int32_t> ids;
      for (const int32_t index : *list) ids.push_back(AddTensor(index));
      *list = Keep(copy, std::move(ids));
    }
    body().nodes.push_back(node);
    AddCallees(node);
  }

  void AddCallees(const Node& node) {
    for (const int32_t callee : CalledSubgraphs(node)) {
      if (!copy.subgraphs[callee].tensors.empty()) continue;
      copy.subgraphs[callee] = graph_.subgraphs[callee];
      for (const Node& inner : graph_.subgraphs[callee].nodes) AddCallees(inner);
    }
  }

  const Graph& graph_;
  const Subgraph& source_;
  std::unordered_map<int32_t, int32_t> ids_;
  std::vector<std::pair<const Node*, size_t>> places_;
};

}  // namespace

Result<CpuTwin> CpuTwin::Create(const Graph& graph, int32_t subgraph, const Partition& partition,
                                const InterpreterOptions& options) {
  Extractor extractor(graph, subgraph, partition);
  InterpreterOptions own{.backend = options.backend,
                         .isa = options.isa,
                         .operators = options.operators,
                         .node_operators = extractor.Translate(options.node_operators)};
  ASSIGN_OR_RETURN(Model model, Model::FromGraph(std::move(extractor.copy)));
  ASSIGN_OR_RETURN(Interpreter interpreter, Interpreter::Create(std::move(model), std::move(own)));
  ASSIGN_OR_RETURN(Runner * runner,
                   interpreter.subgraph(static_cast<int32_t>(graph.subgraphs.size())));
  return CpuTwin(std::move(interpreter), *runner, partition);
}

Status CpuTwin::Run(std::span<const Tensor> inputs) {
  std::vector<int32_t> fed;
  for (int32_t i = 0; i < std::ssize(inputs); ++i) {
    if (!partition_->subgraph->tensors[partition_->inputs[i]].is_constant()) fed.push_back(i);
  }
  for (const int32_t i : fed) RETURN_IF_ERROR(runner_->Resize(i, inputs[i].shape));
  RETURN_IF_ERROR(runner_->Allocate());
  for (const int32_t i : fed) RETURN_IF_ERROR(runner_->Write(i, inputs[i]));
  return runner_->Invoke();
}

}  // namespace darter
