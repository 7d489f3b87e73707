#pragma once

// Tells a fault from float rounding that a model amplifies, as an arg max does at a tie, or a
// dynamic-range kernel where it rounds its input.
//
// A side's run is split into stretches of nodes. It has only rounded if, for each stretch, the
// reference kernels get from the side's own values before it to the side's own values after it, far
// more closely than the tolerance asks. Those values come from running all the nodes up to there
// together, so a fault that needs fused nodes still shows.

#include <optional>

#include "diff/locate/trace.h"

namespace darter::diff {

class RoundingCheck {
 public:
  // `kernels` is the side `reference`.
  explicit RoundingCheck(Side& kernels) : kernels_(kernels) {}

  // Whether `side` has only rounded on its way from the subgraph's inputs to these outputs.
  bool ExplainsRuns(Side& side, const Cutter& cutter, const Traces& inputs, const Traces& outputs);
  // The same for one node that calls subgraphs.
  bool ExplainsCall(Side& side, const Cutter& cutter, int32_t node, const Traces& before,
                    const Traces& after);

  // A node at which rounding was seen to grow past the tolerance.
  const std::optional<Layer>& amplifier() const { return amplifier_; }

 private:
  class Chain;

  Side& kernels_;
  std::optional<Layer> amplifier_;
};

}  // namespace darter::diff
