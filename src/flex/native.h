#pragma once

// The Flex nodes of a graph that run without TensorFlow.

#include <memory>
#include <unordered_map>

#include "darter/graph.h"
#include "darter/operator.h"

namespace darter::flex {

// An operator of ours, and the node as that operator takes it.
struct NativeNode {
  const Operator* op = nullptr;
  Node node{};
  std::shared_ptr<const void> owner{};  // Of what the options point to, if not the model.
};

class NativeNodes {
 public:
  NativeNodes() = default;
  // `graph` must outlive it.
  explicit NativeNodes(const Graph& graph);

  const NativeNode* Find(const Node& node) const {
    const auto found = nodes_.find(&node);
    return found == nodes_.end() ? nullptr : &found->second;
  }

 private:
  std::unordered_map<const Node*, NativeNode> nodes_;
};

}  // namespace darter::flex
