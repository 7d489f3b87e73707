#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "darter/graph.h"
#include "darter/status.h"
#include "tensorflow/lite/c/common.h"

namespace darter::abi {

// Some nodes of a host, with only the tensors that they use. Constants stay in the host's memory.
struct Imported {
  Graph graph;                        // One subgraph, not yet validated.
  std::vector<int32_t> host_tensors;  // The host's index of each of its tensors.
};

// `nodes` are in execution order, and `outputs` are the host's indices of the results. The inputs
// are all that the nodes read and do not write, but for constants and variables. The host allows
// this only while it is applying a delegate, which includes the init of the delegate's kernels.
Result<Imported> ImportNodes(TfLiteContext& host, std::span<const int32_t> nodes,
                             std::span<const int32_t> outputs);

}  // namespace darter::abi
