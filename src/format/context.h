#pragma once

// Puts the place of a fault in front of its message.

#include <cstddef>
#include <string_view>

#include "base/check.h"
#include "darter/graph.h"

namespace darter {

inline Status AtTensor(size_t index, const TensorInfo& info, const Status& fault) {
  if (fault.ok()) return {};
  if (info.name.empty()) return Fail(fault.code(), "tensor {}: {}", index, fault.message());
  return Fail(fault.code(), "tensor {} ('{}'): {}", index, info.name, fault.message());
}

inline Status AtNode(size_t index, const Node& node, const Status& fault) {
  if (fault.ok()) return {};
  const std::string_view name = node.name();
  if (name.empty()) return Fail(fault.code(), "node {}: {}", index, fault.message());
  return Fail(fault.code(), "node {} ({}): {}", index, name, fault.message());
}

inline Status AtSubgraph(size_t index, const Status& fault) {
  if (fault.ok() || index == 0) return fault;
  return Fail(fault.code(), "subgraph {}, {}", index, fault.message());
}

}  // namespace darter
