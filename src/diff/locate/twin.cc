#include "diff/locate/twin.h"

#include <algorithm>
#include <utility>

#include "diff/locate/match.h"

namespace darter::diff {

Result<Twin> Twin::Run(const Contender& reference, const Contender& subject,
                       std::span<const Arrays> runs) {
  Twin twin(reference);
  const Subgraph& subgraph = subject.graph.subgraphs[subject.subgraph];
  std::map<int32_t, int32_t>& matches = twin.matches_;
  for (size_t i = 0; i < subject.inputs.size(); ++i) {
    matches.emplace(subject.inputs[i], reference.inputs[i]);
  }
  matches = MatchResults(subgraph, twin.cutter_.subgraph(), matches);
  ASSIGN_OR_RETURN(twin.operands_, Watch(reference, runs));
  twin.whole_ = twin.Renamed(twin.operands_);

  // A conversion that the reference lacks should give the values that it reads.
  Traces unconverted(runs.size());
  for (const Node& node : subgraph.nodes) {
    for (const int32_t tensor : node.inputs) {
      if (!twin.whole_[0].contains(tensor)) continue;
      const bool is_extra = node.outputs.size() == 1 && matches.contains(node.outputs[0]) &&
                            matches[node.outputs[0]] == matches[tensor];
      for (size_t run = 0; run < runs.size(); ++run) {
        (is_extra ? unconverted[run][node.outputs[0]] : twin.operands_[run][matches[tensor]]) =
            Converted(twin.whole_[run].at(tensor), subgraph.tensors[tensor].tensor);
      }
    }
  }
  ASSIGN_OR_RETURN(const Traces results,
                   RunAll(reference.side, twin.cutter_, Wiring::kIsolated, twin.operands_));
  twin.alone_ = Merged(std::move(unconverted), twin.Renamed(results));
  return twin;
}

Traces Twin::Renamed(const Traces& own) const {
  Traces renamed;
  for (const Trace& trace : own) {
    Trace& values = renamed.emplace_back();
    for (const auto& [tensor, match] : matches_) {
      if (trace.contains(match)) values.emplace(tensor, trace.at(match));
    }
  }
  return renamed;
}

std::optional<Case> Twin::CaseFor(const Cut& cut, size_t first_run, size_t num_runs) const {
  std::vector<int32_t> outputs;
  for (const int32_t tensor : cut.outputs) {
    if (!matches_.contains(tensor)) return std::nullopt;
    outputs.push_back(matches_.at(tensor));
  }
  std::vector<int32_t> nodes = cutter_.Nodes(false);
  std::erase_if(nodes, [&](int32_t node) {
    const std::span<const int32_t> results = cutter_.subgraph().nodes[node].outputs;
    return std::ranges::find_first_of(results, outputs) == results.end();
  });
  const auto traces = std::span(operands_).subspan(first_run, num_runs);
  const Cut own = cutter_.Take(nodes, Wiring::kFused, traces[0]);
  if (own.outputs != outputs) return std::nullopt;
  return Case{own.graph, own.InputsFrom(traces)};
}

}  // namespace darter::diff
