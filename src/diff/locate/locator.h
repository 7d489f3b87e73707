#pragma once

// Finds the nodes at which the subject parts from the reference.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "darter/diff.h"
#include "diff/locate/cut.h"
#include "diff/sides/side.h"

namespace darter::diff {

// A side, the subgraph that it runs, and its inputs in consecutive runs of one interpreter.
struct Contender {
  Side& side;
  const Graph& graph;
  int32_t subgraph = 0;
  std::vector<Arrays> runs{};
};

// A model and the runs of it that show a fault.
struct Reproducer {
  Graph graph;
  std::vector<Arrays> inputs{};
  std::vector<Arrays> expected{};
};

struct Findings {
  std::vector<Layer> layers{};
  std::optional<Divergence> divergence{};
  std::optional<Reproducer> reproducer{};
};

struct Search {
  Tolerance tolerance{};
  bool outputs_differ = false;  // If so, and no node is wrong alone, it looks for a group.
  bool wants_reproducer = false;
};

// Nodes are the subject's. The two may have different graphs.
Result<Findings> Locate(const Contender& reference, const Contender& subject, const Search& search);

}  // namespace darter::diff
