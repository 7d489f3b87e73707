#include "cli/session.h"

#include <utility>

#include "base/check.h"
#include "cli/console.h"

namespace darter::cli {
namespace {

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
