#pragma once

#include <cstdint>
#include <vector>

#include "stage/stage.h"

namespace darter::cpu {

// False for a user's operator, which may have the code or the name of one of ours.
bool IsBuiltIn(const StageNode& node);

// Which node computes each value, and how many read it, as the stage's nodes now are. Nodes whose
// results reach no output do not count as readers.
class Uses {
 public:
  explicit Uses(const Stage& stage);

  // Null for a value that no built-in operator computes.
  const StageNode* Source(ValueId id) const;
  // The same if the node with index `reader` may read that node's inputs instead.
  const StageNode* Producer(ValueId id, int32_t reader) const;
  // The same if nothing else reads `id`, so that fusing the producer repeats no work.
  const StageNode* SoleProducer(ValueId id, int32_t reader) const;

 private:
  const Stage& stage_;
  std::vector<int32_t> producers_;  // By value: a node's index, or -1.
  std::vector<int32_t> readers_;    // By value: a count, in which being an output is one.
  std::vector<int32_t> epochs_;     // By node: how many before it have side effects.
};

}  // namespace darter::cpu
