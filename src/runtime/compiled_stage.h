#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "darter/interpreter.h"
#include "runtime/program.h"
#include "runtime/stage_builder.h"
#include "runtime/stage_memory.h"
#include "stage/fence.h"
#include "stage/slot.h"
#include "stage/step.h"

namespace darter {

struct Engine;

// The stage of one segment, ready to run for one set of input shapes.
class CompiledStage {
 public:
  // For the shapes that `slots` now have. All the arguments must outlive it.
  static Result<std::unique_ptr<CompiledStage>> Create(Engine& engine, const Program& program,
                                                       const Segment& segment,
                                                       std::span<Slot> slots);

  // Whether the slots that it takes shapes from have those that it was made for.
  bool Fits() const {
    for (const SlotShape& input : input_shapes_) {
      if (input.slot->shape != input.shape) return false;
    }
    return true;
  }
  // Gives the slots that it computes their shapes.
  void PublishShapes() const;

  // Frees the folded constants that the compiler has packed. Compiling for other shapes then
  // folds them again.
  void FreePackedConstants();

  Status Run();
  // The same, if the outputs still have the memory and the shapes that the last Run gave them.
  Status RunAgain();

 private:
  struct SlotShape {
    Slot* slot;
    Shape shape;
  };
  struct Link {
    Tensor* value;
    Slot* slot;
  };
  struct Output {
    Slot* slot;
    size_t bytes;
    Slot* donor;
  };
  struct FoldedOutput {
    Slot* slot;
    Slot contents;
  };
  struct ArenaValue {
    Tensor* value;
    size_t offset;
  };
  struct Task {
    Kernel* kernel;
    size_t scratch_offset;
    const Step* step;
    StepProfile* profile;
  };

  CompiledStage(Engine& engine, const Program& program, std::unique_ptr<Stage> stage)
      : engine_(engine), program_(program), stage_(std::move(stage)) {}

  Status Compile();
  Status LinkValues(const StageMemory& memory, const Segment& segment,
                    std::span<const SlotId> slot_ids, std::span<Slot> slots);
  Status MakeTasks(const StageMemory& memory);
  void PointToInputsAndArena();
  Status PlaceOutputs();
  Status RunTasks();
  void OpenOperands(const Task& task, Fence& fence) const;
  Status RunProfiled(Task& task);
  Status AtStep(const Step& step, const Status& fault) const;

  Engine& engine_;
  const Program& program_;
  std::unique_ptr<Stage> stage_;
  std::vector<Step> steps_;
  std::vector<Task> tasks_;

  std::vector<SlotShape> input_shapes_;
  std::vector<SlotShape> computed_shapes_;
  // The values that steps touch, by where their memory is.
  std::vector<Link> in_inputs_;
  std::vector<Link> in_outputs_;
  std::vector<ArenaValue> in_arena_;
  std::vector<Output> outputs_;
  std::vector<FoldedOutput> folded_outputs_;
  std::byte* arena_ = nullptr;  // What the values of in_arena_ point into.
};

}  // namespace darter
