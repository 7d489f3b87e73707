#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "darter/interpreter.h"
#include "exec/node_context.h"
#include "runtime/node_services.h"
#include "runtime/program.h"
#include "stage/slot.h"

namespace darter {

// The node that ends a segment. It works on slots, is prepared again when the shapes or values that
// its prepare depends on may have changed, and gets memory for its outputs as it runs.
class DynamicNode final : private NodeContext {
 public:
  // All the arguments must outlive it.
  DynamicNode(Engine& engine, const Program& program, const Segment& segment,
              std::span<Slot> slots);

  // Sets the shapes of the outputs and returns true, if they can be told without a run.
  Result<bool> Forecast();
  // Whether a forecast is more than a guess.
  bool forecasts_surely() const;

  Status Run();

 private:
  Status Reprepare();
  bool IsPrepared() const;
  Status Execute();

  Result<void*> NewParams(size_t bytes) override;
  Status PlaceOutput(int output) override;
  Result<void*> NewScratch(size_t bytes) override;

  Engine& engine_;
  const Program& program_;
  const int32_t site_;
  const ProgramNode& node_;
  NodeServices services_;

  std::vector<Tensor*> inputs_;  // Slots, as are the outputs.
  std::vector<Tensor*> outputs_;
  std::vector<Tensor*> intermediates_;
  std::vector<Slot*> surviving_inputs_;
  bool needs_values_ = false;

  // The operands as prepare sees and leaves them: the inputs, then the outputs.
  std::vector<Tensor> described_;
  std::vector<Tensor*> described_pointers_;
  bool is_prepared_ = false;
  Prepared prepared_;
  void* state_memory_ = nullptr;
  std::vector<Buffer> params_memory_;  // Reused from one prepare to the next.
  size_t params_used_ = 0;
  Buffer scratch_memory_;
  StepProfile* profile_ = nullptr;
};

}  // namespace darter
