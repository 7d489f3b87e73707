#include "cli/session.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <string>
#include <utility>

#include "base/check.h"
#include "cli/console.h"

namespace darter::cli {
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

template <typename Item>
std::string ListOf(const std::vector<Item>& items, std::string_view Item::* name) {
  std::vector<std::string_view> names(items.size());
  std::ranges::transform(items, names.begin(), name);
  return fmt::format("{}", names);
}

Result<DelegationOptions> LoadDelegates(const SessionOptions& options) {
  REQUIRE(options.plugin_options.size() <= options.plugins.size(),
          "there are options for more delegates than are given");
  DelegationOptions delegation = options.delegation;
  for (size_t i = 0; i < options.plugins.size(); ++i) {
    const bool has_options = i < options.plugin_options.size();
    ASSIGN_OR_RETURN(delegation.delegates.emplace_back(),
                     LoadDelegate(options.plugins[i],
                                  has_options ? options.plugin_options[i] : PluginOptions()));
  }
  return delegation;
}

Status RequireFullDelegation(const Interpreter& interpreter, int32_t subgraph) {
  ASSIGN_OR_RETURN(const std::vector<PlanStep> plan, interpreter.execution_plan(subgraph));
  for (const PlanStep& step : plan) {
    REQUIRE(!step.delegate.empty(), "node {} is left to the CPU ({})", step.nodes[0], step.reason);
  }
  return {};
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

std::string EntryPoint::InputNames() const { return ListOf(inputs, &Port::name); }

Result<size_t> EntryPoint::InputNamed(std::string_view name) const {
  const auto found = std::ranges::find_if(
      inputs, [&](const Port& port) { return port.name == name || port.declared->name == name; });
  REQUIRE(found != inputs.end(), "the model has no input '{}'; it has {}", name, InputNames());
  return static_cast<size_t>(found - inputs.begin());
}

Result<Session> Session::Open(const Model& model, const SessionOptions& options) {
  ASSIGN_OR_RETURN(EntryPoint entry, EntryPoint::Find(model.graph(), options.signature));
  ASSIGN_OR_RETURN(DelegationOptions delegation, LoadDelegates(options));
  ASSIGN_OR_RETURN(Interpreter interpreter,
                   Interpreter::Create(
                       model, {.backend = options.reference ? Backend::kReference : Backend::kCpu,
                               .threads = options.threads,
                               .isa = options.isa,
                               .delegation = std::move(delegation)}));
  if (options.require_full_delegation && !options.plugins.empty()) {
    RETURN_IF_ERROR(RequireFullDelegation(interpreter, entry.subgraph));
  }
  ASSIGN_OR_RETURN(Runner* const runner, interpreter.subgraph(entry.subgraph));
  return Session{std::move(interpreter), std::move(entry), runner};
}

void Session::ReportDelegateFailures() const {
  for (const std::string& failure : interpreter.delegate_failures()) {
    Complain("the CPU took over from " + failure);
  }
}

}  // namespace darter::cli
