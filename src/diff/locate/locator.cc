#include "diff/locate/locator.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/check.h"
#include "diff/locate/callee.h"
#include "diff/locate/match.h"
#include "diff/measure.h"
#include "graph/calls.h"

namespace darter::diff {
namespace {

using Nodes = std::vector<int32_t>;

class Locator {
 public:
  Locator(const Contender& reference, const Contender& subject, const Search& search)
      : reference_(reference),
        subject_(subject),
        search_(search),
        cutter_(subject.graph, subject.subgraph),
        twin_cutter_(reference.graph, reference.subgraph) {}

  Result<Findings> Find(std::span<const Arrays> runs) {
    RETURN_IF_ERROR(TraceReference(runs));
    RETURN_IF_ERROR(MeasureLayers());
    if (!findings_.divergence && search_.outputs_differ && same_graph()) RETURN_IF_ERROR(Bisect());
    if (!findings_.divergence) return std::move(findings_);
    Findings inner = LookInside();
    findings_.reproducer = std::move(inner.reproducer);
    if (search_.wants_reproducer && !findings_.reproducer) RETURN_IF_ERROR(Reproduce());
    if (inner.divergence) {
      inner.divergence->run = findings_.divergence->run;
      findings_.divergence = std::move(inner.divergence);
    }
    return std::move(findings_);
  }

 private:
  bool same_graph() const { return &reference_.graph == &subject_.graph; }
  const Subgraph& subgraph() const { return cutter_.subgraph(); }

  Status TraceReference(std::span<const Arrays> runs) {
    Traces inputs = TracesOf(reference_.inputs, runs);
    ASSIGN_OR_RETURN(Traces results,
                     RunAll(reference_.side, twin_cutter_, Wiring::kWatched, inputs));
    (same_graph() ? right_ : twin_traces_) = Merged(std::move(inputs), std::move(results));
    if (same_graph()) return {};
    for (size_t i = 0; i < subject_.inputs.size(); ++i) {
      twins_.emplace(subject_.inputs[i], reference_.inputs[i]);
    }
    twins_ = MatchResults(subgraph(), twin_cutter_.subgraph(), twins_);
    for (const Trace& trace : twin_traces_) {
      Trace& right = right_.emplace_back();
      for (const auto [tensor, twin] : twins_) {
        if (trace.contains(twin)) right.emplace(tensor, trace.at(twin));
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
    Layer layer = LayerOf(cutter_, index);
    layer.added = Against(results, tensors);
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
      if (!findings_.divergence && !layer.added.agrees()) {
        const bool excused = OnlyRoundsInside(index, alone);
        findings_.excused = findings_.excused || excused;
        if (!excused) Blame(layer, {index});
      }
      findings_.layers.push_back(std::move(layer));
    }
    return {};
  }

  bool OnlyRoundsInside(int32_t node, const Traces& alone) const {
    const std::span<const int32_t> outputs = subgraph().nodes[node].outputs;
    const auto explains = [&](Side& side, const Traces& traces) {
      Traces results(traces.size());
      for (size_t run = 0; run < traces.size(); ++run) {
        for (const int32_t tensor : outputs) {
          if (traces[run].contains(tensor)) results[run].emplace(tensor, traces[run].at(tensor));
        }
      }
      return search_.rounding->ExplainsCall(side, cutter_, node, right_, results);
    };
    return search_.rounding != nullptr && !CalledSubgraphs(subgraph().nodes[node]).empty() &&
           explains(subject_.side, alone) && explains(reference_.side, right_);
  }

  void Blame(const Layer& layer, Nodes nodes) {
    const std::vector<Mismatch>& examples = layer.added.examples;
    findings_.divergence = {layer, std::move(nodes), examples.empty() ? 0 : examples[0].run};
  }

  // Whether the nodes, run together on right inputs, give a wrong result.
  Result<bool> Fails(std::span<const int32_t> nodes, size_t first_run, size_t num_runs) {
    const Cut cut = cutter_.Take(nodes, Wiring::kFused, right_[first_run]);
    ASSIGN_OR_RETURN(const Traces results,
                     RunCut(subject_.side, cut, std::span(right_).subspan(first_run, num_runs)));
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
    ASSIGN_OR_RETURN(const Traces results, RunCut(subject_.side, cut, right_));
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
    const Cut cut = cutter_.Take(nodes, Wiring::kFused, traces[0]);
    Reproducer reproducer{{cut.graph, cut.InputsFrom(traces)}};
    for (const Trace& trace : traces) {
      Arrays& expected = reproducer.expected.emplace_back();
      for (const int32_t tensor : cut.outputs) {
        expected.push_back(trace.contains(tensor) ? trace.at(tensor) : Absent());
      }
    }
    std::optional<Case> twin = same_graph() ? std::nullopt : TwinOf(cut, end - count, count);
    findings_.reproducer =
        same_graph() || twin
            ? Shrunk(std::move(reproducer), std::move(twin),
                     {reference_.side, subject_.side, search_.kernels, search_.tolerance})
            : std::move(reproducer);
    return {};
  }

  // The part of the reference's graph that has the same outputs as `cut`, if there is one.
  std::optional<Case> TwinOf(const Cut& cut, size_t first_run, size_t num_runs) const {
    std::vector<int32_t> outputs;
    for (const int32_t tensor : cut.outputs) {
      if (!twins_.contains(tensor)) return std::nullopt;
      outputs.push_back(twins_.at(tensor));
    }
    Nodes nodes = twin_cutter_.Nodes(false);
    std::erase_if(nodes, [&](int32_t node) {
      const std::span<const int32_t> results = twin_cutter_.subgraph().nodes[node].outputs;
      return std::ranges::find_first_of(results, outputs) == results.end();
    });
    const auto traces = std::span(twin_traces_).subspan(first_run, num_runs);
    const Cut twin = twin_cutter_.Take(nodes, Wiring::kFused, traces[0]);
    if (twin.outputs != outputs) return std::nullopt;
    return Case{twin.graph, twin.InputsFrom(traces)};
  }

  // Searches the subgraphs that the blamed node calls, if any, and if they can run alone.
  Findings LookInside() const {
    if (!same_graph()) return {};
    const Result<Calls> calls =
        CallsOf(reference_.side, cutter_, findings_.divergence->layer.node, right_);
    if (!calls.ok()) return {};
    Search search = search_;
    search.outputs_differ = true;
    for (const auto& [index, callee] : calls->callees) {
      const std::vector<int32_t>& inputs = subject_.graph.subgraphs[index].inputs;
      Result<Findings> inner =
          Locate({reference_.side, reference_.graph, index, inputs},
                 {subject_.side, subject_.graph, index, inputs}, callee.inputs, search);
      if (inner.ok() && inner->divergence) return *std::move(inner);
    }
    return {};
  }

  const Contender& reference_;
  const Contender& subject_;
  const Search& search_;
  Cutter cutter_;
  Cutter twin_cutter_;  // Of the reference's graph.
  Traces right_;        // The reference's values, under the subject's indices.
  // Only if the graphs differ: the same under its own, and its tensor for each of the subject's.
  Traces twin_traces_;
  std::map<int32_t, int32_t> twins_;
  Findings findings_;
};

}  // namespace

Result<Findings> Locate(const Contender& reference, const Contender& subject,
                        std::span<const Arrays> runs, const Search& search) {
  return Locator(reference, subject, search).Find(runs);
}

}  // namespace darter::diff
