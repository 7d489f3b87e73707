#pragma once

#include <cstdint>
#include <vector>

#include "darter/graph.h"
#include "runtime/resolver.h"

namespace darter {

// What delegation needs to know of a node, together with the subgraphs that it calls.
struct NodeFacts {
  bool runs_on_cpu = true;
  bool has_effects = false;
  const char* withheld = nullptr;  // Why no delegate is offered it.
};

// By subgraph and node.
using GraphFacts = std::vector<std::vector<NodeFacts>>;
GraphFacts FindNodeFacts(const Graph& graph, const Resolver& resolver);

}  // namespace darter
