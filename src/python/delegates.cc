#include "python/delegates.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <memory>
#include <utility>
#include <vector>

namespace darter::python {
namespace {

struct LoadedDelegate {
  std::shared_ptr<Delegate> delegate;
};

LoadedDelegate Load(const nb::bytes& path, const PluginOptions& options) {
  Result<std::shared_ptr<Delegate>> delegate = LoadDelegate({path.c_str(), path.size()}, options);
  const bool unreadable = delegate.status().code() == StatusCode::kIo;
  return {ValueOrRaise(unreadable ? PyExc_OSError : PyExc_ValueError, std::move(delegate))};
}

void ConstructOptions(DelegationOptions* self, const std::vector<LoadedDelegate>& delegates,
                      int min_partition_nodes, int max_partitions,
                      const std::vector<std::pair<int32_t, int32_t>>& excluded_nodes, bool fallback,
                      bool check, double check_tolerance, const nb::bytes& tensorflow,
                      bool allow_io, bool prefer_native) {
  new (self) DelegationOptions{
      .min_partition_nodes = min_partition_nodes,
      .max_partitions = max_partitions,
      .fallback = fallback,
      .check = check,
      .check_tolerance = check_tolerance,
      .eager = {{tensorflow.c_str(), tensorflow.size()}, allow_io, prefer_native}};
  for (const LoadedDelegate& loaded : delegates) self->delegates.push_back(loaded.delegate);
  for (const auto& [subgraph, node] : excluded_nodes) {
    self->excluded_nodes.push_back({subgraph, node});
  }
}

}  // namespace

void DefineDelegates(nb::module_& module) {
  const nb::class_<LoadedDelegate> delegate(module, "Delegate");
  nb::class_<DelegationOptions>(module, "DelegationOptions").def("__init__", &ConstructOptions);
  module.def("load_delegate", &Load);
}

nb::list PlanDetails(std::span<const PlanStep> plan) {
  nb::list steps;
  for (const PlanStep& step : plan) {
    nb::dict details;
    details["delegate"] = step.delegate.empty() ? nb::none() : nb::object(Text(step.delegate));
    details["nodes"] = step.nodes;
    details["reason"] = Text(step.reason);
    steps.append(details);
  }
  return steps;
}

}  // namespace darter::python
