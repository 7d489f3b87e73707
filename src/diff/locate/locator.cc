#include "diff/locate/locator.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/check.h"
#include "diff/locate/callee.h"
#include "diff/locate/twin.h"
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
        cutter_(subject.graph, subject.subgraph) {}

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
    if (same_graph()) {
      ASSIGN_OR_RETURN(watched_, Watch(reference_, runs));
    } else {
      ASSIGN_OR_RETURN(Twin twin, Twin::Run(reference_, subject_, runs));
      twin_.emplace(std::move(twin));
    }
    return {};
  }

  // The reference's values, and what each node should give on them.
  const Traces& right() const { return twin_ ? twin_->whole() : watched_; }
  const Traces& expected() const { return twin_ ? twin_->alone() : watched_; }

  Difference Between(std::span<const Trace> wanted, const Traces& actual,
                     std::span<const int32_t> tensors) const {
    Difference difference;
    for (size_t run = 0; run < actual.size(); ++run) {
      for (const int32_t tensor : std::set(tensors.begin(), tensors.end())) {
        if (!wanted[run].contains(tensor) || !actual[run].contains(tensor)) continue;
        difference.Add(Measure(wanted[run].at(tensor), actual[run].at(tensor), search_.tolerance,
                               static_cast<int>(run)));
      }
    }
    return difference;
  }

  HeatMap FirstErrors(const Traces& actual, std::span<const int32_t> tensors) const {
    for (size_t run = 0; run < actual.size(); ++run) {
      for (const int32_t tensor : tensors) {
        const auto wanted = expected()[run].find(tensor);
        const auto value = actual[run].find(tensor);
        if (wanted != expected()[run].end() && value != actual[run].end() &&
            !Measure(wanted->second, value->second, search_.tolerance).agrees()) {
          return MapErrors(wanted->second, value->second);
        }
      }
    }
    return {};
  }

  Layer Describe(int32_t index, const Traces& results, std::span<const int32_t> tensors) const {
    Layer layer = LayerOf(cutter_, index);
    layer.added = Between(expected(), results, tensors);
    if (!layer.added.agrees()) layer.heat = FirstErrors(results, tensors);
    return layer;
  }

  Status MeasureLayers() {
    ASSIGN_OR_RETURN(const Traces alone,
                     RunAll(subject_.side, cutter_, Wiring::kIsolated, right()));
    ASSIGN_OR_RETURN(const Traces together,
                     RunAll(subject_.side, cutter_, Wiring::kWatched, right()));
    for (int32_t index = 0; index < std::ssize(subgraph().nodes); ++index) {
      const Node& node = subgraph().nodes[index];
      Layer layer = Describe(index, alone, node.outputs);
      if (layer.added.elements == 0 && layer.added.agrees()) continue;
      layer.inherited = Between(right(), together, node.inputs);
      layer.total = Between(right(), together, node.outputs);
      for (const Trace& trace : right()) {
        for (const int32_t tensor : node.outputs) {
          if (!trace.contains(tensor) || layer.added.elements == 0) continue;
          const int64_t count = CountSaturated(trace.at(tensor), subgraph().tensors[tensor].tensor);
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
      return search_.rounding->ExplainsCall(side, cutter_, node, right(), results);
    };
    return search_.rounding != nullptr && !CalledSubgraphs(subgraph().nodes[node]).empty() &&
           explains(subject_.side, alone) && explains(reference_.side, right());
  }

  void Blame(const Layer& layer, Nodes nodes) {
    const std::vector<Mismatch>& examples = layer.added.examples;
    findings_.divergence = {layer, std::move(nodes), examples.empty() ? 0 : examples[0].run};
  }

  // Whether the nodes, run together on right inputs, give a wrong result.
  Result<bool> Fails(std::span<const int32_t> nodes, size_t first_run, size_t num_runs) {
    const Cut cut = cutter_.Take(nodes, Wiring::kFused, right()[first_run]);
    ASSIGN_OR_RETURN(const Traces results,
                     RunCut(subject_.side, cut, std::span(right()).subspan(first_run, num_runs)));
    return !Between(std::span(expected()).subspan(first_run), results, cut.outputs).agrees();
  }
  Result<bool> Fails(std::span<const int32_t> nodes) { return Fails(nodes, 0, right().size()); }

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
    const Cut cut = cutter_.Take(group, Wiring::kFused, right()[0]);
    ASSIGN_OR_RETURN(const Traces results, RunCut(subject_.side, cut, right()));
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
                     Least(right().size(), [&](size_t n) { return Fails(nodes, 0, n); }));
    ASSIGN_OR_RETURN(const size_t count,
                     Least(end, [&](size_t n) { return Fails(nodes, end - n, n); }));
    const auto traces = std::span(right()).subspan(end - count, count);
    const Cut cut = cutter_.Take(nodes, Wiring::kFused, traces[0]);
    Reproducer reproducer{{cut.graph, cut.InputsFrom(traces)}};
    for (const Trace& trace : std::span(expected()).subspan(end - count, count)) {
      Arrays& outputs = reproducer.expected.emplace_back();
      for (const int32_t tensor : cut.outputs) {
        outputs.push_back(trace.contains(tensor) ? trace.at(tensor) : Absent());
      }
    }
    std::optional<Case> twin = twin_ ? twin_->CaseFor(cut, end - count, count) : std::nullopt;
    findings_.reproducer =
        same_graph() || twin
            ? Shrunk(std::move(reproducer), std::move(twin),
                     {reference_.side, subject_.side, search_.kernels, search_.tolerance})
            : std::move(reproducer);
    return {};
  }

  // Searches the subgraphs that the blamed node calls, if any, and if they can run alone.
  Findings LookInside() const {
    if (!same_graph()) return {};
    const Result<Calls> calls =
        CallsOf(reference_.side, cutter_, findings_.divergence->layer.node, right());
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
  Traces watched_;            // If the two have one graph.
  std::optional<Twin> twin_;  // If not.
  Findings findings_;
};

}  // namespace

Result<Findings> Locate(const Contender& reference, const Contender& subject,
                        std::span<const Arrays> runs, const Search& search) {
  return Locator(reference, subject, search).Find(runs);
}

}  // namespace darter::diff
