#pragma once

// For operators that work on each row of the last axis by itself.

#include <span>

#include "ops/elementwise/numbers.h"
#include "ops/operands.h"

namespace darter::ops {

// Gives the output the input's shape, which must have a last axis.
inline Status PrepareRows(OpContext& node) {
  REQUIRE(node.input(0).rank() > 0, "the input must have at least one axis");
  return node.SetShape(0, node.input(0).shape);
}

// Calls function(input row, output row) for each row that has elements.
template <typename In, typename Out = In, typename Function>
void ForEachRow(OpContext& node, Function function) {
  const std::span<const In> input = node.input(0).flat<In>();
  const std::span<Out> output = node.output(0).flat<Out>();
  const size_t length = node.input(0).shape.back();
  for (size_t first = 0; first < input.size(); first += length) {
    function(input.subspan(first, length), output.subspan(first, length));
  }
}

}  // namespace darter::ops
