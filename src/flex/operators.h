#pragma once

// The kinds of Flex node that run natively. Each function gives nothing for a node of another kind.

#include <algorithm>
#include <optional>
#include <string_view>

#include "flex/native.h"
#include "flex/node_def.h"

namespace darter::flex {

std::optional<NativeNode> AsBuiltin(const Subgraph& subgraph, const Node& node, const NodeDef& def);
std::optional<NativeNode> AsCurve(const Node& node, const NodeDef& def);
// For a node with a variant among its operands.
std::optional<NativeNode> AsListOperator(const Node& node, const NodeDef& def);

template <typename Table, typename Projection>
auto Lookup(const Table& table, std::string_view name, Projection name_of) {
  const auto found = std::ranges::find(table, name, name_of);
  return found == std::ranges::end(table) ? nullptr : &*found;
}

template <typename Predicate>
bool AllOperands(const Subgraph& subgraph, const Node& node, Predicate holds) {
  const auto holds_for = [&](int32_t index) {
    return index != kOmitted && holds(subgraph.tensors[index].tensor);
  };
  return std::ranges::all_of(node.inputs, holds_for) &&
         std::ranges::all_of(node.outputs, holds_for);
}

}  // namespace darter::flex
