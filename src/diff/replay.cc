#include <utility>

#include "base/check.h"
#include "darter/diff.h"
#include "diff/measure.h"
#include "diff/spec/spec.h"
#include "toolkit/file.h"

namespace darter::diff {
namespace {

Tolerance Overridden(Tolerance tolerance, const Tolerance& by) {
  if (by.absolute) tolerance.absolute = by.absolute;
  if (by.relative) tolerance.relative = by.relative;
  if (by.steps) tolerance.steps = by.steps;
  return tolerance;
}

Result<Invocation> Perform(Side& side, const Target& target, const SpecRun& run,
                           const Tolerance& tolerance) {
  if (run.fresh) RETURN_IF_ERROR(side.Load(target));
  ASSIGN_OR_RETURN(const Arrays outputs, side.Invoke(target, run.inputs));
  Invocation invocation{run.id, run.line};
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Array& actual = outputs[i];
    Difference difference = Measure(run.outputs[i].Beside(actual), actual, tolerance);
    if (difference.agrees()) continue;
    invocation.failures.push_back(
        {target.program.outputs[i], Describe(actual.type, actual.shape), std::move(difference)});
  }
  return invocation;
}

}  // namespace

Result<std::vector<Invocation>> Replay(const std::string& spec, const ReplayOptions& options) {
  ASSIGN_OR_RETURN(const SideKind kind, KindOf(options.subject));
  ASSIGN_OR_RETURN(std::vector<Script> scripts,
                   ReadSpec(spec, kind == SideKind::kModel ? options.subject : options.model));
  ASSIGN_OR_RETURN(Side side, Side::Open(options.subject, options.sides));
  std::vector<Invocation> invocations;
  for (Script& script : scripts) {
    if (kind == SideKind::kFrozenGraph) script.target.UseTensorNames();
    const Tolerance tolerance = Overridden(script.tolerance, options.tolerance);
    for (const SpecRun& run : script.runs) {
      ASSIGN_OR_RETURN(invocations.emplace_back(),
                       About(spec + ": line " + std::to_string(run.line),
                             Perform(side, script.target, run, tolerance)));
    }
  }
  return invocations;
}

}  // namespace darter::diff
