#include "runtime/delegation/node_facts.h"

#include <algorithm>

#include "exec/node_context.h"
#include "graph/calls.h"

namespace darter {
namespace {

bool HasVariable(const Subgraph& subgraph, std::span<const int32_t> tensors) {
  return std::ranges::any_of(tensors, [&](int32_t index) {
    return index != kOmitted && subgraph.tensors[index].is_variable;
  });
}

// Whether it has quantization that LiteRT's C structures, as plugins see them, cannot describe.
bool WouldBeMisread(const Subgraph& subgraph, const Node& node) {
  return !node.options.as<FullyConnectedOptions>().quant_spec.empty() ||
         std::ranges::any_of(node.inputs, [&](int32_t index) {
           const BlockQuantization* blocks =
               index == kOmitted ? nullptr : subgraph.tensors[index].tensor.quantization.blocks;
           return blocks != nullptr && (!blocks->given_by_size || blocks->has_zero_points());
         });
}

// A delegate would keep state where neither other signatures nor the CPU could take it up. Only
// variable tensors that an operator updates in place are lent.
NodeFacts OwnFacts(const Subgraph& subgraph, const Node& node, const Resolver& resolver) {
  constexpr const char* kHasState = "its state stays with the interpreter";
  const Operator& op = *resolver.Find(node);
  const bool reads_variable = HasVariable(subgraph, node.inputs);
  const bool is_basic_lstm = node.code == OpCode::kLstm && node.inputs.size() == 5;
  NodeFacts facts{.runs_on_cpu = !Resolver::IsMissing(&op)};
  if (HasVariable(subgraph, node.outputs) || (is_basic_lstm && reads_variable)) {
    facts.withheld = kHasState;
  } else if (node.code == OpCode::kStablehloComposite) {
    facts.has_effects = reads_variable;
    return facts;
  } else if (!CalledSubgraphs(node).empty()) {
    facts.withheld = "the interpreter calls subgraphs, and offers the nodes in them";
  } else if (op.traits.contains(OpTrait::kSideEffects) && !resolver.IsUsers(&op) &&
             op.variable_inputs.empty()) {
    facts.withheld = kHasState;
  }
  facts.has_effects =
      facts.withheld != nullptr || reads_variable || HasSideEffects(op) || !facts.runs_on_cpu;
  if (WouldBeMisread(subgraph, node)) facts.withheld = "delegates are not told its quantization";
  return facts;
}

class FactFinder {
 public:
  FactFinder(const Graph& graph, const Resolver& resolver)
      : facts(graph.subgraphs.size()),
        graph_(graph),
        resolver_(resolver),
        summaries_(graph.subgraphs.size()) {}

  // The facts of all the nodes of a subgraph, as those of one that calls it.
  const NodeFacts& Visit(int32_t index) {
    const Subgraph& subgraph = graph_.subgraphs[index];
    NodeFacts& summary = summaries_[index];
    if (facts[index].size() == subgraph.nodes.size()) return summary;
    for (const Node& node : subgraph.nodes) {
      NodeFacts own = OwnFacts(subgraph, node, resolver_);
      for (const int32_t callee : CalledSubgraphs(node)) Add(Visit(callee), own);
      Add(own, summary);
      if (HasVariable(subgraph, node.inputs)) summary.withheld = kHoldsState;
      facts[index].push_back(own);
    }
    return summary;
  }

  GraphFacts facts;

 private:
  static constexpr const char* kHoldsState = "it holds state or control flow";

  static void Add(const NodeFacts& part, NodeFacts& whole) {
    whole.runs_on_cpu &= part.runs_on_cpu;
    whole.has_effects |= part.has_effects;
    if (whole.withheld == nullptr && part.withheld != nullptr) whole.withheld = kHoldsState;
  }

  const Graph& graph_;
  const Resolver& resolver_;
  std::vector<NodeFacts> summaries_;
};

}  // namespace

GraphFacts FindNodeFacts(const Graph& graph, const Resolver& resolver) {
  FactFinder finder(graph, resolver);
  for (int32_t index = 0; index < std::ssize(graph.subgraphs); ++index) finder.Visit(index);
  return std::move(finder.facts);
}

}  // namespace darter
