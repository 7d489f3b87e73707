#include "diff/locate/locator.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/check.h"
#include "diff/locate/callee.h"
#include "diff/locate/match.h"
#include "diff/measure.h"

namespace darter::diff {
namespace {

using Nodes = std::vector<int32_t>;
using Traces = std::vector<Trace>;  // One for each run.

Traces InputTraces(const Contender& contender) {
  const std::vector<int32_t>& inputs = contender.graph.subgraphs[contender.subgraph].inputs;
  Traces traces;
  for (const Arrays& run : contender.runs) {
    Trace& trace = traces.emplace_back();
    for (size_t i = 0; i < inputs.size(); ++i) trace.emplace(inputs[i], run[i]);
  }
  return traces;
}

// Runs a cut on inputs from `given`, and adds its outputs to `results`.
Status RunCut(Side& side, const Cut& cut, std::span<const Trace> given, Traces& results) {
  results.resize(given.size());
  if (cut.outputs.empty()) return {};
  ASSIGN_OR_RETURN(std::vector<Arrays> outputs, side.Run(cut.graph, cut.InputsFrom(given)));
  for (size_t run = 0; run < outputs.size(); ++run) {
    for (size_t i = 0; i < cut.outputs.size(); ++i) {
      results[run].emplace(cut.outputs[i], std::move(outputs[run][i]));
    }
  }
  return {};
}

// The results of every node. Weights are unpacked in a model of their own, since a runtime no
// longer takes them as constants once they are outputs.
Result<Traces> RunAll(Side& side, const Cutter& cutter, Wiring wiring, const Traces& given) {
  Traces results;
  for (const bool constant : {true, false}) {
    RETURN_IF_ERROR(
        RunCut(side, cutter.Take(cutter.Nodes(constant), wiring, given[0]), given, results));
  }
  return results;
}

// The least count from 1 to `most` that passes, given that `most` does.
template <typename Test>
Result<size_t> Least(size_t most, Test passes) {
  size_t failing = 0;
  while (most - failing > 1) {
    const size_t middle = (failing + most) / 2;
    ASSIGN_OR_RETURN(const bool passed, passes(middle));
    (passed ? most : failing) = middle;
  }
  return most;
}

class Locator {
 public:
  Locator(const Contender& reference, const Contender& subject, const Search& search)
      : reference_(reference),
        subject_(subject),
        search_(search),
        cutter_(subject.graph, subject.subgraph) {}

  Result<Findings> Find() {
    RETURN_IF_ERROR(TraceReference());
    RETURN_IF_ERROR(MeasureLayers());
    const auto wrong = std::ranges::find_if(
        findings_.layers, [](const Layer& layer) { return !layer.added.agrees(); });
    if (wrong != findings_.layers.end()) {
      Blame(*wrong, {wrong->node});
    } else if (search_.outputs_differ && same_graph()) {
      RETURN_IF_ERROR(Bisect());
    }
    if (findings_.divergence && search_.wants_reproducer) RETURN_IF_ERROR(Reproduce());
    if (findings_.divergence && same_graph()) LookInside();
    return std::move(findings_);
  }

 private:
  bool same_graph() const { return &reference_.graph == &subject_.graph; }
  const Subgraph& subgraph() const { return cutter_.subgraph(); }

  // Fills `right_` with the reference's values, under the subject's indices.
  Status TraceReference() {
    const Cutter cutter(reference_.graph, reference_.subgraph);
    ASSIGN_OR_RETURN(Traces traces,
                     RunAll(reference_.side, cutter, Wiring::kWatched, InputTraces(reference_)));
    right_ = InputTraces(subject_);
    if (same_graph()) {
      for (size_t run = 0; run < traces.size(); ++run) right_[run].merge(traces[run]);
      return {};
    }
    for (const auto [tensor, twin] : MatchResults(subgraph(), cutter.subgraph())) {
      for (size_t run = 0; run < traces.size(); ++run) {
        if (traces[run].contains(twin)) right_[run].emplace(tensor, traces[run][twin]);
      }
    }
    return {};
  }

  Difference Against(const Traces& actual, std::span<const int32_t> tensors,
                     size_t first_run = 0) const {
    Difference difference;
    for (size_t run = 0; run < actual.size(); ++run) {
      const Trace& right = right_[first_run + run];
      for (const int32_t tensor : std::set(tensors.begin(), tensors.end())) {
        if (!right.contains(tensor) || !actual[run].contains(tensor)) continue;
        difference.Add(Measure(right.at(tensor), actual[run].at(tensor), search_.tolerance,
                               static_cast<int>(run)));
      }
    }
    return difference;
  }

  HeatMap FirstErrors(const Traces& actual, std::span<const int32_t> tensors) const {
    for (size_t run = 0; run < actual.size(); ++run) {
      for (const int32_t tensor : tensors) {
        const auto right = right_[run].find(tensor);
        const auto value = actual[run].find(tensor);
        if (right != right_[run].end() && value != actual[run].end() &&
            !Measure(right->second, value->second, search_.tolerance).agrees()) {
          return MapErrors(right->second, value->second);
        }
      }
    }
    return {};
  }

  Layer Describe(int32_t index, const Traces& results, std::span<const int32_t> tensors) const {
    const Node& node = subgraph().nodes[index];
    Layer layer{
        .subgraph = subject_.subgraph,
        .node = index,
        .op = std::string(node.code == OpCode::kCustom ? node.custom_name : Name(node.code)),
        .name = std::string(node.outputs.empty() ? "" : subgraph().tensors[node.outputs[0]].name),
        .added = Against(results, tensors)};
    if (!layer.added.agrees()) layer.heat = FirstErrors(results, tensors);
    return layer;
  }

  Status MeasureLayers() {
    ASSIGN_OR_RETURN(const Traces alone, RunAll(subject_.side, cutter_, Wiring::kIsolated, right_));
    ASSIGN_OR_RETURN(const Traces together,
                     RunAll(subject_.side, cutter_, Wiring::kWatched, right_));
    for (int32_t index = 0; index < std::ssize(subgraph().nodes); ++index) {
      const Node& node = subgraph().nodes[index];
      Layer layer = Describe(index, alone, node.outputs);
      if (layer.added.elements == 0 && layer.added.agrees()) continue;
      layer.inherited = Against(together, node.inputs);
      layer.total = Against(together, node.outputs);
      for (const Trace& right : right_) {
        for (const int32_t tensor : node.outputs) {
          if (!right.contains(tensor) || layer.added.elements == 0) continue;
          const int64_t count = CountSaturated(right.at(tensor), subgraph().tensors[tensor].tensor);
          layer.saturated += static_cast<double>(count) / static_cast<double>(layer.added.elements);
        }
      }
      findings_.layers.push_back(std::move(layer));
    }
    return {};
  }

  void Blame(const Layer& layer, Nodes nodes) {
    const std::vector<Mismatch>& examples = layer.added.examples;
    findings_.divergence = {layer, std::move(nodes), examples.empty() ? 0 : examples[0].run};
  }

  // Whether the nodes, run together on right inputs, give a wrong result.
  Result<bool> Fails(std::span<const int32_t> nodes, size_t first_run, size_t num_runs) {
    const Cut cut = cutter_.Take(nodes, Wiring::kFused, right_[first_run]);
    Traces results;
    RETURN_IF_ERROR(
        RunCut(subject_.side, cut, std::span(right_).subspan(first_run, num_runs), results));
    return !Against(results, cut.outputs, first_run).agrees();
  }
  Result<bool> Fails(std::span<const int32_t> nodes) { return Fails(nodes, 0, right_.size()); }

  // Narrows `nodes`, which fail, to the earliest group that does and that can spare none.
  Result<Nodes> Narrow(Nodes nodes) {
    constexpr size_t kMostToThin = 32;
    const std::span<const int32_t> all = nodes;
    ASSIGN_OR_RETURN(const size_t end,
                     Least(all.size(), [&](size_t n) { return Fails(all.first(n)); }));
    ASSIGN_OR_RETURN(const size_t count,
                     Least(end, [&](size_t n) { return Fails(all.first(end).last(n)); }));
    Nodes group(nodes.begin() + end - count, nodes.begin() + end);
    for (size_t i = count - 1; count <= kMostToThin && i-- > 1;) {
      Nodes fewer = group;
      fewer.erase(fewer.begin() + i);
      ASSIGN_OR_RETURN(const bool fails, Fails(fewer));
      if (fails) group = std::move(fewer);
    }
    return group;
  }

  Status Bisect() {
    const Nodes all = cutter_.Nodes(false);
    ASSIGN_OR_RETURN(const bool fails, Fails(all));
    if (!fails) return {};
    ASSIGN_OR_RETURN(Nodes group, Narrow(all));
    const Cut cut = cutter_.Take(group, Wiring::kFused, right_[0]);
    Traces results;
    RETURN_IF_ERROR(RunCut(subject_.side, cut, right_, results));
    Layer layer = Describe(group.back(), results, cut.outputs);
    layer.total = layer.added;
    Blame(layer, std::move(group));
    return {};
  }

  // A fault that needs more than its nodes, such as other nodes beside them, gets those before.
  Status Reproduce() {
    Nodes nodes = findings_.divergence->nodes;
    ASSIGN_OR_RETURN(bool fails, Fails(nodes));
    if (!fails) {
      Nodes prefix = cutter_.Nodes(false);
      std::erase_if(prefix, [&](int32_t node) { return node > nodes.back(); });
      ASSIGN_OR_RETURN(fails, Fails(prefix));
      if (!fails) return {};
      ASSIGN_OR_RETURN(nodes, Narrow(prefix));
    }
    ASSIGN_OR_RETURN(const size_t end,
                     Least(right_.size(), [&](size_t n) { return Fails(nodes, 0, n); }));
    ASSIGN_OR_RETURN(const size_t count,
                     Least(end, [&](size_t n) { return Fails(nodes, end - n, n); }));
    const auto traces = std::span(right_).subspan(end - count, count);
    Cut cut = cutter_.Take(nodes, Wiring::kFused, traces[0]);
    Reproducer reproducer{.graph = std::move(cut.graph), .inputs = cut.InputsFrom(traces)};
    for (const Trace& trace : traces) {
      Arrays& expected = reproducer.expected.emplace_back();
      for (const int32_t tensor : cut.outputs) {
        expected.push_back(trace.contains(tensor) ? trace.at(tensor) : Absent());
      }
    }
    findings_.reproducer = std::move(reproducer);
    return {};
  }

  // Moves the blame from a node to one in a subgraph that it calls. It stays where the callee
  // cannot run alone, as one that is passed a resource cannot.
  void LookInside() {
    const Node& node = subgraph().nodes[findings_.divergence->layer.node];
    std::vector<Arrays> operands;
    for (const Trace& right : right_) {
      Arrays& values = operands.emplace_back();
      for (const int32_t tensor : node.inputs) {
        if (tensor == kOmitted) return;
        const TensorInfo& info = subgraph().tensors[tensor];
        if (!right.contains(tensor) && (!info.is_constant() || info.sparsity != nullptr)) return;
        values.push_back(right.contains(tensor) ? right.at(tensor) : Array::CopyOf(info.tensor));
      }
    }
    const auto calls = CallsOf(node, operands, reference_.side, reference_.graph);
    if (!calls.ok()) return;
    for (const Contender& call : *calls) {
      Result<Findings> inner =
          Locate(call, {subject_.side, call.graph, call.subgraph, call.runs}, search_);
      if (!inner.ok() || !inner->divergence) continue;
      findings_.divergence = std::move(inner->divergence);
      if (inner->reproducer) findings_.reproducer = std::move(inner->reproducer);
      return;
    }
  }

  const Contender& reference_;
  const Contender& subject_;
  const Search& search_;
  Cutter cutter_;
  Traces right_;
  Findings findings_;
};

}  // namespace

Result<Findings> Locate(const Contender& reference, const Contender& subject,
                        const Search& search) {
  return Locator(reference, subject, search).Find();
}

}  // namespace darter::diff
