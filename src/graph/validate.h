#pragma once

#include "darter/graph.h"
#include "darter/status.h"

namespace darter {

inline constexpr int kMaxCallDepth = 64;

// Checks what the layers below rely on, whatever the operators:
//   - every tensor and subgraph index is in range, and only a node's inputs can be omitted;
//   - a constant's bytes, strings, sparsity and quantization agree with its type and shape;
//   - each tensor but a variable has one source, which comes before its readers;
//   - no subgraph calls itself, directly or not, and calls nest at most kMaxCallDepth deep.
Status Validate(const Graph& graph);

}  // namespace darter
