#include "toolkit/entry_point.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <string>

#include "base/check.h"

namespace darter::inline toolkit {
namespace {

std::vector<Port> PortsOf(const Subgraph& subgraph, std::span<const int32_t> indices,
                          std::span<const Signature::Port> named) {
  std::vector<Port> ports;
  for (const int32_t index : indices) {
    const TensorInfo& declared = subgraph.tensors[index];
    const auto port = std::ranges::find(named, index, &Signature::Port::tensor);
    ports.push_back({port != named.end() ? port->name : declared.name, index, &declared});
  }
  return ports;
}

template <typename Items, typename Item>
std::string ListOf(const Items& items, std::string_view Item::* name) {
  std::vector<std::string_view> names(items.size());
  std::ranges::transform(items, names.begin(), name);
  return fmt::format("{}", names);
}

}  // namespace

bool Port::IsResizable(int axis) const {
  return axis < declared->shape_signature.rank() && declared->shape_signature[axis] < 0;
}

Shape Port::OpenShape() const {
  Shape shape = declared->tensor.shape;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (IsResizable(axis)) shape[axis] = -1;
  }
  return shape;
}

bool Port::Accepts(const Shape& shape) const {
  if (shape.rank() != declared->tensor.rank()) return false;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] != declared->tensor.dim(axis) && !IsResizable(axis)) return false;
  }
  return true;
}

Result<EntryPoint> EntryPoint::Find(const Graph& graph, std::string_view signature) {
  const auto found = signature.empty()
                         ? std::ranges::find(graph.signatures, 0, &Signature::subgraph)
                         : std::ranges::find(graph.signatures, signature, &Signature::key);
  REQUIRE(signature.empty() || found != graph.signatures.end(),
          "the model has no signature '{}'; it has {}", signature,
          ListOf(graph.signatures, &Signature::key));
  const Signature chosen = found != graph.signatures.end() ? *found : Signature{};
  const Subgraph& subgraph = graph.subgraphs[chosen.subgraph];
  return EntryPoint{chosen.subgraph, PortsOf(subgraph, subgraph.inputs, chosen.inputs),
                    PortsOf(subgraph, subgraph.outputs, chosen.outputs)};
}

std::string PortNames(std::span<const Port> ports) { return ListOf(ports, &Port::name); }

Result<size_t> PortNamed(std::span<const Port> ports, std::string_view name,
                         std::string_view role) {
  const auto found = std::ranges::find_if(
      ports, [&](const Port& port) { return port.name == name || port.declared->name == name; });
  REQUIRE(found != ports.end(), "the model has no {} '{}'; it has {}", role, name,
          PortNames(ports));
  return static_cast<size_t>(found - ports.begin());
}

}  // namespace darter::inline toolkit
