#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "exec/services.h"
#include "runtime/compiled_stage.h"
#include "runtime/dynamic_node.h"
#include "runtime/program.h"
#include "runtime/state.h"
#include "stage/slot.h"

namespace darter {

// One subgraph in one interpreter: its tensors, and the stages compiled for the shapes it has met.
class Frame final : public Subroutine {
 public:
  static Result<std::unique_ptr<Frame>> Create(Engine& engine, int32_t subgraph,
                                               std::span<const int32_t> kept, bool is_callee);

  const Program& program() const { return program_; }
  Slot& slot(SlotId id) { return slots_[id]; }
  std::span<Tensor* const> inputs() const override { return inputs_; }
  std::span<Tensor* const> outputs() const override { return outputs_; }

  // Compiles as far as shapes can be told without a run, and says whether that is to the end.
  Result<bool> Forecast();
  bool InferShapes() override;
  Status Run() override;
  void EndLoop() override;
  // The stage that has just run, if a run is nothing but that stage.
  CompiledStage* OnlyStage() const;

  Status ResizeVariable(SlotId id, const Shape& shape);
  void ResetVariables();
  void ForgetStages();

 private:
  struct SegmentRunner {
    const Segment* segment;
    std::vector<std::unique_ptr<CompiledStage>> stages;  // The most recently used comes first.
    std::unique_ptr<DynamicNode> node;
  };
  struct Variable {
    SlotId slot;
    State::Cell* cell;
  };

  // What the prologue's results were computed from. No one can change a block that is held here.
  struct HeldWindow {
    Slot sequence{};
    int32_t first = 0;
  };

  Frame(Engine& engine, Program program, std::span<const int32_t> kept, Reordering reordering);

  // Gives the program slots and runners. The slots that there are keep their address and contents.
  Status SetUp();
  // Makes the program anew if delegates have taken or given back nodes since it was made.
  Status FollowPlan();
  Status FindVariables();
  void PointToVariables();
  // Brings the stage for the present shapes to the front.
  Status SelectStage(SegmentRunner& runner);
  Status RunPrologue(SegmentRunner& runner);
  Status RunSegments();
  void Drop(std::span<const SlotId> ids);

  Engine& engine_;
  const std::vector<int32_t> kept_;
  const Reordering reordering_;
  Program program_;
  std::vector<Slot> slots_;
  std::vector<Tensor*> inputs_;
  std::vector<Tensor*> outputs_;
  std::vector<Variable> variables_;
  std::vector<SegmentRunner> runners_;
  std::vector<HeldWindow> windows_;
  bool has_prologue_results_ = false;
};

}  // namespace darter
