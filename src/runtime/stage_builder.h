#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/program.h"
#include "stage/slot.h"
#include "stage/stage.h"

namespace darter {

struct Engine;

struct BuiltStage {
  std::unique_ptr<Stage> stage{};
  // The slot that each of the stage's first values stands for.
  std::vector<SlotId> slots{};
};

// The stage of `segment` for the shapes that `slots` now have, prepared and folded.
Result<BuiltStage> BuildStage(Engine& engine, const Program& program, const Segment& segment,
                              std::span<const Slot> slots);

}  // namespace darter
