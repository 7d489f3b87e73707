#include "diff/locate/callee.h"

#include <numeric>
#include <optional>
#include <utility>

#include "graph/calls.h"

namespace darter::diff {
namespace {

constexpr int kMaxTurns = 256;
constexpr size_t kMaxBytes = size_t{64} << 20;  // Of the inputs of all calls.

// The value of a condition or of an index.
Result<double> Selector(const Arrays& arrays) {
  REQUIRE(!arrays.empty() && arrays[0].shape.elements() > 0 && BitsOf(arrays[0].type) > 0,
          "nothing chooses the callee");
  return RealValues(AsNumbers(arrays[0]).tensor())[0];
}

class Follower {
 public:
  Follower(Side& side, const Graph& graph, Calls& calls)
      : side_(side), graph_(graph), calls_(calls) {}

  // The node's results, unless it is a loop that does not end in time.
  Result<std::optional<Arrays>> Follow(const Node& node, Arrays values) {
    const std::vector<int32_t> callees = CalledSubgraphs(node);
    if (node.code == OpCode::kWhile || node.code == OpCode::kStablehloWhile) {
      return Loop(callees[0], callees[1], std::move(values));
    }
    size_t branch = 0;
    if (node.code != OpCode::kStablehloComposite) {
      REQUIRE((node.code == OpCode::kIf || node.code == OpCode::kStablehloCase) && !callees.empty(),
              "it has no branches");
      ASSIGN_OR_RETURN(const double selector, Selector(values));
      const auto last = static_cast<double>(callees.size() - 1);
      const double index = selector >= 0 && selector < last ? selector : last;
      branch = static_cast<size_t>(node.code == OpCode::kIf ? selector == 0 : index);
      values.erase(values.begin());
    }
    ASSIGN_OR_RETURN(values, Call(callees[branch], values));
    return std::optional(std::move(values));
  }

 private:
  Result<std::optional<Arrays>> Loop(int32_t condition, int32_t body, Arrays values) {
    for (int turn = 0; turn <= kMaxTurns && (turn == 0 || bytes_ < kMaxBytes); ++turn) {
      ASSIGN_OR_RETURN(const Arrays answer, Call(condition, values));
      ASSIGN_OR_RETURN(const double goes_on, Selector(answer));
      if (goes_on == 0) return std::optional(std::move(values));
      ASSIGN_OR_RETURN(values, Call(body, values));
    }
    return std::optional<Arrays>();
  }

  Result<Arrays> Call(int32_t index, const Arrays& inputs) {
    const Cutter cutter(graph_, index);
    const Subgraph& subgraph = cutter.subgraph();
    REQUIRE(inputs.size() == subgraph.inputs.size(), "the operands do not fit the callee");
    std::vector<int32_t> nodes(subgraph.nodes.size());
    std::iota(nodes.begin(), nodes.end(), 0);
    Traces given = TracesOf(subgraph.inputs, {&inputs, 1});
    ASSIGN_OR_RETURN(Traces results,
                     RunCut(side_, cutter.Take(nodes, Wiring::kFused, given[0]), given));
    results[0].merge(given[0]);
    ASSIGN_OR_RETURN(Arrays outputs, ValuesOf(subgraph, subgraph.outputs, results[0]));
    for (const Array& input : inputs) bytes_ += input.bytes.size();
    calls_.callees[index].inputs.push_back(inputs);
    calls_.callees[index].outputs.push_back(outputs);
    return outputs;
  }

  Side& side_;
  const Graph& graph_;
  Calls& calls_;
  size_t bytes_ = 0;
};

}  // namespace

Result<Calls> CallsOf(Side& side, const Cutter& cutter, int32_t node, const Traces& operands) {
  const Node& caller = cutter.subgraph().nodes[node];
  Calls calls;
  Follower follower(side, cutter.graph(), calls);
  for (const Trace& trace : operands) {
    ASSIGN_OR_RETURN(Arrays values, ValuesOf(cutter.subgraph(), caller.inputs, trace));
    ASSIGN_OR_RETURN(const auto results, follower.Follow(caller, std::move(values)));
    REQUIRE(!results || results->size() == caller.outputs.size(),
            "the callee's outputs do not fit the node");
    calls.results.push_back(results ? TracesOf(caller.outputs, {&*results, 1})[0] : Trace());
  }
  return calls;
}

}  // namespace darter::diff
