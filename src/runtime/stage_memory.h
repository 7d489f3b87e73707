#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "plan/sharing.h"
#include "stage/stage.h"
#include "stage/step.h"

namespace darter {

// Where the values and scratch of a compiled stage go.
struct StageMemory {
  std::vector<plan::ValueUse> values{};
  std::vector<size_t> offsets{};          // By value, for owners that are in the arena.
  std::vector<size_t> scratch_offsets{};  // By step.
  size_t arena_bytes = 0;
};

// `variables` are the outside values that steps may change.
StageMemory PlanStageMemory(const Stage& stage, std::span<const Step> steps,
                            std::span<const ValueId> variables);

// Whether the step copies its first operand, and so has nothing to do when the two share memory.
bool IsView(const Step& step);

}  // namespace darter
