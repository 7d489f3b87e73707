#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace darter {

class DelegatedPartition;

// A node on the CPU, or a partition and its first node.
struct PlanItem {
  int32_t node = 0;
  std::shared_ptr<DelegatedPartition> partition{};
};

// The order in which a subgraph runs, and on what. It is laid over the model, which never changes.
using Plan = std::vector<PlanItem>;

}  // namespace darter
