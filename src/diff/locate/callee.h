#pragma once

// Follows a control-flow or composite node into the subgraphs that it runs, one call at a time.

#include <map>
#include <vector>

#include "diff/locate/trace.h"

namespace darter::diff {

struct Calls {
  struct Callee {
    std::vector<Arrays> inputs{};  // For each call.
    std::vector<Arrays> outputs{};
  };
  std::map<int32_t, Callee> callees{};  // By subgraph.
  Traces results{};                     // The node's. Empty for a run whose loop was too long.
};

// The calls that `side` makes, given the node's operands in each run. Fails where a callee cannot
// run alone, as one that is passed a resource cannot.
Result<Calls> CallsOf(Side& side, const Cutter& cutter, int32_t node, const Traces& operands);

}  // namespace darter::diff
