#pragma once

#include <cstdint>
#include <vector>

#include "darter/graph.h"

namespace darter {

// The indices of the subgraphs that a node may run.
std::vector<int32_t> CalledSubgraphs(const Node& node);

}  // namespace darter
