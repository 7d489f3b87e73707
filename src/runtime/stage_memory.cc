#include "runtime/stage_memory.h"

#include "runtime/arena_sweep.h"
#include "stage/fence.h"

namespace darter {
namespace {

using Kind = plan::ValueUse::Kind;

Kind KindOf(const Value& value) {
  if (value.origin != Value::Origin::kComputed) return Kind::kInput;
  return value.is_output ? Kind::kOutput : Kind::kInternal;
}

std::vector<plan::ValueUse> ShareBuffers(const Stage& stage, std::span<const Step> steps,
                                         std::span<const ValueId> variables) {
  std::vector<plan::ValueUse> uses;
  uses.reserve(stage.values.size());
  for (const Value& value : stage.values) {
    uses.push_back({.bytes = value.tensor.bytes, .kind = KindOf(value)});
  }
  for (const ValueId variable : variables) uses[variable].kind = Kind::kMutable;
  std::vector<plan::StepAccess> accesses;
  accesses.reserve(steps.size());
  for (const Step& step : steps) {
    accesses.push_back({step.reads, step.writes, step.in_place, IsView(step)});
    if (step.kernel == nullptr) continue;
    for (const ValueId value : step.reads) uses[value].needs_arena = true;
    for (const ValueId value : step.writes) uses[value].needs_arena = true;
  }
  plan::ShareBuffers(accesses, uses);
  return uses;
}

}  // namespace

bool IsView(const Step& step) {
  return step.kernel == nullptr && step.node->op->traits.contains(OpTrait::kView) &&
         !step.reads.empty() && !step.writes.empty();
}

StageMemory PlanStageMemory(const Stage& stage, std::span<const Step> steps,
                            std::span<const ValueId> variables) {
  StageMemory memory{.values = ShareBuffers(stage, steps, variables),
                     .offsets = std::vector<size_t>(stage.values.size()),
                     .scratch_offsets = std::vector<size_t>(steps.size())};
  std::vector<plan::Allocation> allocations;
  std::vector<size_t*> offsets;
  const auto request = [&](size_t bytes, int32_t first, int32_t last, size_t& offset) {
    if (bytes == 0) return;
    allocations.push_back(
        {.bytes = AlignedSize(bytes) + kFenceBytes, .first = first, .last = last});
    offsets.push_back(&offset);
  };
  for (ValueId id = 0; id < std::ssize(memory.values); ++id) {
    const plan::ValueUse& use = memory.values[id];
    if (use.owner == id && use.kind == Kind::kInternal) {
      request(use.bytes, use.first, use.last, memory.offsets[id]);
    }
  }
  for (int32_t i = 0; i < std::ssize(steps); ++i) {
    request(steps[i].scratch_bytes, i, i, memory.scratch_offsets[i]);
  }
  memory.arena_bytes = PlanAnyArena(allocations);
  for (size_t i = 0; i < allocations.size(); ++i) *offsets[i] = allocations[i].offset;
  return memory;
}

}  // namespace darter
