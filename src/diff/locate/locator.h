#pragma once

// Finds the nodes at which the subject parts from the reference.

#include <optional>
#include <vector>

#include "darter/diff.h"
#include "diff/locate/rounding.h"
#include "diff/locate/shrink.h"

namespace darter::diff {

struct Findings {
  std::vector<Layer> layers{};
  std::optional<Divergence> divergence{};
  std::optional<Reproducer> reproducer{};
  bool excused = false;  // Whether some node is out of tolerance only by rounding.
};

struct Search {
  Side& kernels;                      // The side `reference`.
  RoundingCheck* rounding = nullptr;  // If set, a call that it explains is not blamed.
  Tolerance tolerance{};
  bool outputs_differ = false;  // If so, and no node is wrong alone, it looks for a group.
  bool wants_reproducer = false;
};

// `runs` are consecutive ones of an interpreter. Nodes are the subject's; the reference may have
// another graph.
Result<Findings> Locate(const Contender& reference, const Contender& subject,
                        std::span<const Arrays> runs, const Search& search);

}  // namespace darter::diff
