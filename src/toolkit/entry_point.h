#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "darter/graph.h"
#include "darter/status.h"

namespace darter::inline toolkit {

// An input or output of a subgraph.
struct Port {
  std::string_view name;  // As its signature has it, or else as its tensor does.
  int32_t index = 0;
  const TensorInfo* declared = nullptr;

  // Whether the model lets the port take this shape.
  bool Accepts(const Shape& shape) const;
  bool IsResizable(int axis) const;
  // With -1 for each extent that may change.
  Shape OpenShape() const;
};

// The subgraph that a command works on, with its ports in the subgraph's order.
struct EntryPoint {
  int32_t subgraph = 0;
  std::vector<Port> inputs{};
  std::vector<Port> outputs{};

  // An empty `signature` means the main subgraph.
  static Result<EntryPoint> Find(const Graph& graph, std::string_view signature);
  std::string InputNames() const;
  // The position of the input with this name or tensor name.
  Result<size_t> InputNamed(std::string_view name) const;
};

}  // namespace darter::inline toolkit
