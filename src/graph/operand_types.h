#pragma once

#include "darter/graph.h"
#include "darter/operator.h"

namespace darter {

// Whether the operator's table row allows the type of the node's typed operand.
inline bool TakesTypes(const Operator& op, const Subgraph& subgraph, const Node& node) {
  const std::span<const int32_t> side = op.typed_input < 0 ? node.outputs : node.inputs;
  const size_t position = op.typed_input < 0 ? 0 : op.typed_input;
  return op.types.empty() || position >= side.size() || side[position] == kOmitted ||
         op.types.contains(subgraph.tensors[side[position]].tensor.type);
}

}  // namespace darter
