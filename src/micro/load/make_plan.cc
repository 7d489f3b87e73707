#include "micro/load/make_plan.h"

#include <algorithm>

#include "micro/load/draft.h"

namespace darter::micro {
namespace {

Status Complete(Draft& draft) {
  RETURN_IF_ERROR(ReadModel(draft));
  RETURN_IF_ERROR(PrepareSubgraph(draft, 0));
  for (ResourceRecord& resource : Frame(draft.plan).At(draft.header().resources)) {
    resource.capacity = std::max(resource.capacity, draft.any_resource_bytes);
    ASSIGN_OR_RETURN(resource.head, draft.NewState(sizeof(ResourceHead) + resource.capacity));
  }
  return {};
}

}  // namespace

Result<Plan> MakePlan(std::span<const std::byte> model, Operators operators, Workspace& workspace,
                      const PlanSettings& settings) {
  RETURN_IF_ERROR(RequireAligned(model.data(), "model"));
  RETURN_IF_ERROR(RequireAligned(workspace.start(), "arena"));
  if (model.size() > kMaxBytes) return Unsupported("the model has over {} bytes", kMaxBytes);
  Draft draft(model, operators, workspace, settings);
  const Workspace::Loan loan(workspace);
  const Status status = Complete(draft);
  // These two come first, since they explain any other fault.
  RETURN_IF_ERROR(workspace.status());
  if (const Status damage = draft.file.status(); !damage.ok()) {
    return Invalid("the model {}", damage.message());
  }
  RETURN_IF_ERROR(status);
  return draft.plan;
}

Status Interpreter::Load(std::span<const std::byte> model, Operators operators,
                         std::span<std::byte> arena) {
  *this = {};
  Workspace workspace(arena);
  const Result<Plan> plan = MakePlan(model, operators, workspace, {.small_tables = true});
  arena_bytes_ = workspace.peak();
  return plan.ok() ? Start(*plan, arena, workspace.kept()) : plan.status();
}

}  // namespace darter::micro
