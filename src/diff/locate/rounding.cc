#include "diff/locate/rounding.h"

#include <algorithm>
#include <utility>

#include "diff/locate/callee.h"
#include "diff/measure.h"

namespace darter::diff {
namespace {

// Sums in another order are at 105 dB and more, and arithmetic in 16 bits is at 75 dB and less.
constexpr double kRoundingSnrDb = 90;

enum class Gap : uint8_t { kRounding, kTolerable, kTooWide };

// How far `actual` is from `expected`, or from `before` in the tensors that were only carried on.
Result<Gap> GapBetween(const Subgraph& subgraph, const Traces& before, const Traces& expected,
                       const Traces& actual) {
  Gap gap = Gap::kRounding;
  for (size_t run = 0; run < actual.size(); ++run) {
    for (const auto& [tensor, value] : actual[run]) {
      if (!HasValues(value.type)) continue;
      const Trace& source = expected[run].contains(tensor) ? expected[run] : before[run];
      ASSIGN_OR_RETURN(const Arrays right, ValuesOf(subgraph, {&tensor, 1}, source));
      const Difference difference = Measure(right[0], value, {});
      if (!difference.agrees()) return Gap::kTooWide;
      if (difference.snr_db() < kRoundingSnrDb) gap = Gap::kTolerable;
    }
  }
  return gap;
}

}  // namespace

// Positions count the nodes that have run.
class RoundingCheck::Chain {
 public:
  Chain(RoundingCheck& check, Side& side, const Cutter& cutter, const Traces& inputs)
      : check_(check), side_(side), cutter_(cutter), inputs_(inputs), nodes_(cutter.Nodes(false)) {}

  Result<bool> Leads(const Traces& outputs) { return Leads(0, nodes_.size(), inputs_, outputs); }

 private:
  Result<bool> Leads(size_t first, size_t last, const Traces& before, const Traces& after) {
    ASSIGN_OR_RETURN(const Gap gap, GapOver(first, last, before, after));
    if (gap == Gap::kRounding) return true;
    if (last - first <= 1) {
      return first < last && check_.ExplainsCall(side_, cutter_, nodes_[first], before, after);
    }
    const size_t middle = (first + last) / 2;
    ASSIGN_OR_RETURN(const Traces between, ValuesAt(middle));
    ASSIGN_OR_RETURN(bool leads, Leads(first, middle, before, between));
    if (!leads) return false;
    ASSIGN_OR_RETURN(leads, Leads(middle, last, between, after));
    if (leads && gap == Gap::kTooWide && !check_.amplifier_) {
      ASSIGN_OR_RETURN(const size_t count, Least(last - middle, [&](size_t n) -> Result<bool> {
                         ASSIGN_OR_RETURN(const Traces values, ValuesAt(middle + n));
                         ASSIGN_OR_RETURN(const Gap part,
                                          GapOver(first, middle + n, before, values));
                         return part == Gap::kTooWide;
                       }));
      check_.amplifier_ = LayerOf(cutter_, nodes_[middle + count - 1]);
    }
    return leads;
  }

  Result<Traces> Run(Side& side, size_t first, size_t last, const Traces& given) const {
    const auto stretch = std::span(nodes_).subspan(first, last - first);
    return RunCut(side, cutter_.Take(stretch, Wiring::kOpen, given[0]), given);
  }

  // All that the later nodes need, as the side computes it.
  Result<Traces> ValuesAt(size_t position) const {
    ASSIGN_OR_RETURN(Traces live, Run(side_, 0, position, inputs_));
    return Merged(std::move(live), inputs_);
  }

  Result<Gap> GapOver(size_t first, size_t last, const Traces& before, const Traces& after) const {
    ASSIGN_OR_RETURN(const Traces expected, Run(check_.kernels_, first, last, before));
    return GapBetween(cutter_.subgraph(), before, expected, after);
  }

  RoundingCheck& check_;
  Side& side_;
  const Cutter& cutter_;
  const Traces& inputs_;
  std::vector<int32_t> nodes_;
};

bool RoundingCheck::ExplainsRuns(Side& side, const Cutter& cutter, const Traces& inputs,
                                 const Traces& outputs) {
  if (side.name() == kernels_.name()) return true;
  const Result<bool> leads = Chain(*this, side, cutter, inputs).Leads(outputs);
  return leads.ok() && *leads;
}

bool RoundingCheck::ExplainsCall(Side& side, const Cutter& cutter, int32_t node,
                                 const Traces& before, const Traces& after) {
  if (side.name() == kernels_.name()) return true;
  const Result<Calls> calls = CallsOf(side, cutter, node, before);
  if (!calls.ok() || std::ranges::any_of(calls->results, std::ranges::empty)) return false;
  const Result<Gap> gap = GapBetween(cutter.subgraph(), before, calls->results, after);
  if (!gap.ok() || *gap != Gap::kRounding) return false;
  for (const auto& [index, callee] : calls->callees) {
    const Cutter inside(cutter.graph(), index);
    if (!ExplainsRuns(side, inside, TracesOf(inside.subgraph().inputs, callee.inputs),
                      TracesOf(inside.subgraph().outputs, callee.outputs))) {
      return false;
    }
  }
  if (!amplifier_) amplifier_ = LayerOf(cutter, node);
  return true;
}

}  // namespace darter::diff
