#include "diff/locate/trace.h"

#include <utility>

namespace darter::diff {

Traces TracesOf(std::span<const int32_t> tensors, std::span<const Arrays> runs) {
  Traces traces;
  for (const Arrays& run : runs) {
    Trace& trace = traces.emplace_back();
    for (size_t i = 0; i < tensors.size(); ++i) trace.emplace(tensors[i], run[i]);
  }
  return traces;
}

Result<Arrays> ValuesOf(const Subgraph& subgraph, std::span<const int32_t> tensors,
                        const Trace& trace) {
  Arrays values;
  for (const int32_t tensor : tensors) {
    if (trace.contains(tensor)) {
      values.push_back(trace.at(tensor));
      continue;
    }
    REQUIRE(tensor != kOmitted && subgraph.tensors[tensor].is_constant() &&
                subgraph.tensors[tensor].sparsity == nullptr,
            "tensor {} has no values", tensor);
    values.push_back(Array::CopyOf(subgraph.tensors[tensor].tensor));
  }
  return values;
}

Result<Traces> RunCut(Side& side, const Cut& cut, std::span<const Trace> given) {
  Traces results(given.size());
  if (cut.outputs.empty()) return results;
  ASSIGN_OR_RETURN(std::vector<Arrays> outputs, side.Run(cut.graph, cut.InputsFrom(given)));
  for (size_t run = 0; run < outputs.size(); ++run) {
    for (size_t i = 0; i < cut.outputs.size(); ++i) {
      results[run].emplace(cut.outputs[i], std::move(outputs[run][i]));
    }
  }
  return results;
}

// Weights are unpacked in a model of their own, since a runtime no longer takes them as constants
// once they are outputs.
Result<Traces> RunAll(Side& side, const Cutter& cutter, Wiring wiring, const Traces& given) {
  const auto run = [&](bool constant) {
    return RunCut(side, cutter.Take(cutter.Nodes(constant), wiring, given[0]), given);
  };
  ASSIGN_OR_RETURN(Traces weights, run(true));
  ASSIGN_OR_RETURN(Traces activations, run(false));
  return Merged(std::move(activations), std::move(weights));
}

Result<Traces> Watch(const Contender& contender, std::span<const Arrays> runs) {
  Traces inputs = TracesOf(contender.inputs, runs);
  ASSIGN_OR_RETURN(Traces results,
                   RunAll(contender.side, Cutter(contender.graph, contender.subgraph),
                          Wiring::kWatched, inputs));
  return Merged(std::move(inputs), std::move(results));
}

Traces Merged(Traces traces, Traces more) {
  for (size_t run = 0; run < traces.size(); ++run) traces[run].merge(more[run]);
  return traces;
}

Layer LayerOf(const Cutter& cutter, int32_t node) {
  const Subgraph& subgraph = cutter.subgraph();
  const Node& own = subgraph.nodes[node];
  return {.subgraph = cutter.index(),
          .node = node,
          .op = std::string(own.name()),
          .name = std::string(own.outputs.empty() ? "" : subgraph.tensors[own.outputs[0]].name)};
}

}  // namespace darter::diff
