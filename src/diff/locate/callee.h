#pragma once

#include <span>
#include <vector>

#include "diff/locate/locator.h"

namespace darter::diff {

// The subgraphs that a control-flow or composite node runs, each with the inputs that it gets on
// `side`, given the node's `operands` in each run. Loops are followed for a limited number of
// turns.
Result<std::vector<Contender>> CallsOf(const Node& node, std::span<const Arrays> operands,
                                       Side& side, const Graph& graph);

}  // namespace darter::diff
