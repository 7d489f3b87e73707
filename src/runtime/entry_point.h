#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "darter/interpreter.h"
#include "runtime/frame.h"

namespace darter {

// A subgraph that the caller runs. Its inputs, outputs and kept tensors each have a Home.
class EntryPoint final : public Runner {
 public:
  EntryPoint(Engine& engine, std::unique_ptr<Frame> frame);

  std::span<const int32_t> inputs() const override { return program_.source().inputs; }
  std::span<const int32_t> outputs() const override { return program_.source().outputs; }
  Tensor& tensor(int32_t index) override { return frame_->slot(index); }
  Result<const Tensor*> Read(int32_t index) override;
  Status Resize(int32_t index, const Shape& shape) override;
  Status Write(int32_t index, const Tensor& value) override;
  Status Bind(int32_t index, std::span<std::byte> memory) override;
  Status Allocate() override;
  Status Invoke() override;
  bool fell_back() const override { return fell_back_; }

  void ForgetStages();

 private:
  Status CheckIndex(int32_t index) const;
  Status About(int32_t index, const Status& fault) const;
  ProgramTensor::Kind kind(int32_t index) const { return program_.tensors[index].kind; }

  Status SetShape(int32_t index, const Shape& shape);
  Status SetContents(int32_t index, const Tensor& value);
  Status SetBinding(int32_t index, std::span<std::byte> memory);
  void FindOverlaps();
  Status Compile();
  Status RunFrame();
  Status BringResultsHome();

  Engine& engine_;
  std::unique_ptr<Frame> frame_;
  const Program& program_;
  std::deque<Home> homes_;
  std::vector<SlotId> input_ports_;
  std::vector<SlotId> result_ports_;
  std::vector<const Slot*> bound_;  // Kept so that binding before each run allocates nothing.
  // Set while running this stage again, with its outputs where they are, is all that a run takes.
  CompiledStage* settled_ = nullptr;
  bool allocated_ = false;
  bool was_allocated_ = false;
  bool bindings_changed_ = false;
  bool fell_back_ = false;
};

}  // namespace darter
