#pragma once

// Runs cuts on a side, and keeps what they give under the indices of the whole model.

#include <span>
#include <vector>

#include "base/check.h"
#include "darter/diff.h"
#include "diff/locate/cut.h"
#include "diff/sides/side.h"

namespace darter::diff {

using Traces = std::vector<Trace>;  // One for each of the consecutive runs of an interpreter.

// A side, and the subgraph that it runs.
struct Contender {
  Side& side;
  const Graph& graph;
  int32_t subgraph = 0;
  std::vector<int32_t> inputs{};  // Its input tensors, in the order of each run's arrays.
};

// Each run has an array for each tensor.
Traces TracesOf(std::span<const int32_t> tensors, std::span<const Arrays> runs);

// The arrays of tensors that are in the trace or are plain constants.
Result<Arrays> ValuesOf(const Subgraph& subgraph, std::span<const int32_t> tensors,
                        const Trace& trace);

// The cut's outputs, on inputs from `given`.
Result<Traces> RunCut(Side& side, const Cut& cut, std::span<const Trace> given);

// The results of every node.
Result<Traces> RunAll(Side& side, const Cutter& cutter, Wiring wiring, const Traces& given);

// The inputs, and the results of every node as they follow from them.
Result<Traces> Watch(const Contender& contender, std::span<const Arrays> runs);

// Adds what `traces` lacks of `more`, run by run.
Traces Merged(Traces traces, Traces more);

// The node's place and names, with nothing measured.
Layer LayerOf(const Cutter& cutter, int32_t node);

// The least count from 1 to `most` that passes, given that `most` does.
template <typename Test>
Result<size_t> Least(size_t most, Test passes) {
  size_t failing = 0;
  while (most - failing > 1) {
    const size_t middle = (failing + most) / 2;
    ASSIGN_OR_RETURN(const bool passed, passes(middle));
    (passed ? most : failing) = middle;
  }
  return most;
}

}  // namespace darter::diff
