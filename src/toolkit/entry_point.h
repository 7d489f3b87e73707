#pragma once

#include <cstdint>
#include <span>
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

std::string PortNames(std::span<const Port> ports);
// The position of the port with this name or tensor name. `role` is what a failure calls it.
Result<size_t> PortNamed(std::span<const Port> ports, std::string_view name, std::string_view role);

// The subgraph that a command works on, with its ports in the subgraph's order.
struct EntryPoint {
  int32_t subgraph = 0;
  std::vector<Port> inputs{};
  std::vector<Port> outputs{};

  // An empty `signature` means the main subgraph.
  static Result<EntryPoint> Find(const Graph& graph, std::string_view signature);
  std::string InputNames() const { return PortNames(inputs); }
  Result<size_t> InputNamed(std::string_view name) const {
    return PortNamed(inputs, name, "input");
  }
};

}  // namespace darter::inline toolkit
