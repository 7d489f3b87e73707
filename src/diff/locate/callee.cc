#include "diff/locate/callee.h"

#include <map>
#include <utility>

#include "base/check.h"
#include "graph/calls.h"

namespace darter::diff {
namespace {

constexpr int kMaxTurns = 16;

Result<Arrays> RunOnce(Side& side, const Graph& graph, int32_t subgraph, const Arrays& inputs) {
  Graph entered = graph;
  entered.subgraphs[0] = graph.subgraphs[subgraph];
  entered.signatures.clear();
  REQUIRE(inputs.size() == entered.subgraphs[0].inputs.size(),
          "the operands do not fit the callee");
  ASSIGN_OR_RETURN(std::vector<Arrays> outputs, side.Run(entered, {&inputs, 1}));
  return std::move(outputs[0]);
}

bool IsTrue(const Arrays& arrays) {
  return !arrays.empty() && arrays[0].bytes.find_first_not_of('\0') != std::string::npos;
}

}  // namespace

Result<std::vector<Contender>> CallsOf(const Node& node, std::span<const Arrays> operands,
                                       Side& side, const Graph& graph) {
  const std::vector<int32_t> callees = CalledSubgraphs(node);
  std::map<int32_t, std::vector<Arrays>> runs;
  for (Arrays values : operands) {
    if (node.code == OpCode::kStablehloComposite) {
      runs[callees[0]].push_back(values);
    } else if (node.code == OpCode::kIf && !values.empty()) {
      runs[callees[IsTrue(values) ? 0 : 1]].emplace_back(values.begin() + 1, values.end());
    } else if (node.code == OpCode::kWhile || node.code == OpCode::kStablehloWhile) {
      for (int turn = 0; turn < kMaxTurns; ++turn) {
        runs[callees[0]].push_back(values);
        ASSIGN_OR_RETURN(const Arrays goes_on, RunOnce(side, graph, callees[0], values));
        if (!IsTrue(goes_on)) break;
        runs[callees[1]].push_back(values);
        ASSIGN_OR_RETURN(values, RunOnce(side, graph, callees[1], values));
      }
    }
  }
  std::vector<Contender> calls;
  for (auto& [subgraph, inputs] : runs) {
    REQUIRE(inputs[0].size() == graph.subgraphs[subgraph].inputs.size(),
            "the operands do not fit the callee");
    calls.push_back({side, graph, subgraph, std::move(inputs)});
  }
  return calls;
}

}  // namespace darter::diff
