#include "runtime/profiler.h"

#include <algorithm>

namespace darter {

void Profiler::Switch(bool on) {
  on_ = on;
  if (!on) return;
  counted_ = 0;
  for (StepProfile& entry : entries_) {
    entry.calls = 0;
    entry.seconds = 0;
  }
}

StepProfile& Profiler::EntryFor(StepProfile description) {
  StepProfile*& entry = by_key_[{description.subgraph, description.nodes, description.label,
                                 description.multiply_adds}];
  if (entry == nullptr) entry = &entries_.emplace_back(std::move(description));
  return *entry;
}

std::vector<StepProfile> Profiler::Report() const {
  std::vector<StepProfile> report;
  std::ranges::copy_if(entries_, std::back_inserter(report),
                       [](const StepProfile& entry) { return entry.calls > 0; });
  return report;
}

}  // namespace darter
