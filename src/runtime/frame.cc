#include "runtime/frame.h"

#include <algorithm>

#include "base/check.h"
#include "base/out_of_memory.h"
#include "format/context.h"
#include "runtime/engine.h"
#include "runtime/glue_operators.h"

namespace darter {
namespace {

constexpr size_t kMaxStagesPerSegment = 16;

}  // namespace

Result<std::unique_ptr<Frame>> Frame::Create(Engine& engine, int32_t subgraph,
                                             std::span<const int32_t> kept, bool is_callee) {
  const Reordering reordering = engine.compiler == nullptr ? Reordering::kNone
                                : is_callee                ? Reordering::kAcrossCalls
                                                           : Reordering::kWithinRuns;
  ASSIGN_OR_RETURN(Program program,
                   Program::Create(engine.model, engine.resolver, subgraph, kept, reordering));
  std::unique_ptr<Frame> frame(new Frame(engine, std::move(program), kept, reordering));
  RETURN_IF_ERROR(frame->SetUp());
  return frame;
}

Frame::Frame(Engine& engine, Program program, std::span<const int32_t> kept, Reordering reordering)
    : engine_(engine),
      kept_(kept.begin(), kept.end()),
      reordering_(reordering),
      program_(std::move(program)) {
  slots_.reserve(program_.tensors.size());
  for (const int32_t input : program_.source().inputs) inputs_.push_back(slots_.data() + input);
  for (const int32_t output : program_.source().outputs) outputs_.push_back(slots_.data() + output);
}

Status Frame::SetUp() {
  for (const ProgramTensor& tensor : std::span(program_.tensors).subspan(slots_.size())) {
    Slot& slot = slots_.emplace_back(Slot{tensor.info->tensor});
    if (tensor.kind == ProgramTensor::Kind::kConstant) continue;
    slot.data = nullptr;
    slot.bytes = *ByteSize(slot.type, slot.shape);
  }
  for (const Segment& segment : program_.segments) {
    runners_.push_back({&segment, {}, nullptr});
    if (segment.dynamic_node < 0) continue;
    runners_.back().node = std::make_unique<DynamicNode>(engine_, program_, segment, slots_);
  }
  windows_.assign(program_.windows.size(), {});
  has_prologue_results_ = false;
  return FindVariables();
}

Status Frame::FollowPlan() {
  const std::shared_ptr<const Plan>& plan = engine_.delegation.plan(program_.subgraph);
  if (plan == program_.plan) [[likely]] {
    return {};
  }
  ASSIGN_OR_RETURN(Program program, Program::Create(engine_.model, engine_.resolver,
                                                    program_.subgraph, kept_, reordering_, plan));
  runners_.clear();
  variables_.clear();
  slots_.resize(program.source().tensors.size());
  program_ = std::move(program);
  return SetUp();
}

Status Frame::FindVariables() {
  for (SlotId id = 0; id < std::ssize(slots_); ++id) {
    const ProgramTensor& tensor = program_.tensors[id];
    if (tensor.kind != ProgramTensor::Kind::kVariable) continue;
    const Result<State::Cell*> cell =
        engine_.state.VariableTensor(tensor.subgraph, tensor.index, tensor.info->tensor);
    RETURN_IF_ERROR(
        AtSubgraph(tensor.subgraph, AtTensor(tensor.index, *tensor.info, cell.status())));
    variables_.push_back({id, *cell});
    slots_[id].is_variable = true;
  }
  PointToVariables();
  return {};
}

void Frame::PointToVariables() {
  for (const auto& [id, cell] : variables_) {
    slots_[id].shape = cell->shape;
    slots_[id].data = cell->data;
    slots_[id].bytes = cell->bytes;
  }
}

Status Frame::ResizeVariable(SlotId id, const Shape& shape) {
  Status status =
      engine_.state.Resize(*std::ranges::find(variables_, id, &Variable::slot)->cell, shape);
  PointToVariables();
  return status;
}

void Frame::ResetVariables() {
  for (const Variable& variable : variables_) State::Reset(*variable.cell);
}

void Frame::ForgetStages() {
  for (SegmentRunner& runner : runners_) runner.stages.clear();
}

Status Frame::SelectStage(SegmentRunner& runner) {
  auto& stages = runner.stages;
  if (!stages.empty() && stages.front()->Fits()) [[likely]] {
    return {};
  }
  auto found = std::ranges::find_if(stages, [](const auto& stage) { return stage->Fits(); });
  if (found == stages.end()) {
    ASSIGN_OR_RETURN(std::unique_ptr<CompiledStage> stage,
                     CompiledStage::Create(engine_, program_, *runner.segment, slots_));
    // Most segments meet one set of shapes. One that has met two will meet more.
    if (stages.empty()) stage->FreePackedConstants();
    if (stages.size() == kMaxStagesPerSegment) stages.pop_back();
    found = stages.insert(stages.end(), std::move(stage));
  }
  std::rotate(stages.begin(), found, found + 1);
  stages.front()->PublishShapes();
  return {};
}

Result<bool> Frame::Forecast() {
  RETURN_IF_ERROR(FollowPlan());
  PointToVariables();
  has_prologue_results_ = false;  // Their slots may get other shapes.
  bool sure = true;  // After a guess, a fault may be that of the guess. A run will tell.
  for (SegmentRunner& runner : runners_) {
    if (runner.segment->has_stage()) {
      if (Status status = SelectStage(runner); !status.ok()) {
        return sure ? Result<bool>(std::move(status)) : false;
      }
    }
    if (runner.node == nullptr) continue;
    Result<bool> known = runner.node->Forecast();
    if (!known.ok() && sure) return known;
    if (!known.ok() || !*known) return false;
    sure &= runner.node->forecasts_surely();
  }
  return true;
}

bool Frame::InferShapes() {
  if (engine_.forecasts_left == 0) return false;
  --engine_.forecasts_left;
  const Result<bool> known = Forecast();
  return known.ok() && *known;
}

void Frame::Drop(std::span<const SlotId> ids) {
  for (const SlotId id : ids) slots_[id].Drop();
}

Status Frame::RunPrologue(SegmentRunner& runner) {
  for (size_t i = 0; i < windows_.size(); ++i) {
    Slot& sequence = slots_[program_.windows[i].sequence];
    const Slot& counter = slots_[program_.windows[i].counter];
    RETURN_IF_ERROR(sequence.Own(engine_.pool));
    // The stage refuses what is not valid.
    const bool is_valid = counter.elements() == 1 && sequence.rank() > 0 && sequence.dim(0) > 0;
    const int32_t first =
        is_valid ? RowWindow::Around(counter.flat<int32_t>()[0], sequence.dim(0)).first : -1;
    HeldWindow& held = windows_[i];
    if (first == held.first && sequence.data == held.sequence.data &&
        sequence.shape == held.sequence.shape)
      continue;
    held.sequence.Share(sequence);
    held.first = first;
    has_prologue_results_ = false;
  }
  if (has_prologue_results_) return {};
  RETURN_IF_ERROR(SelectStage(runner));
  RETURN_IF_ERROR(runner.stages.front()->Run());
  has_prologue_results_ = true;
  return {};
}

void Frame::EndLoop() {
  for (HeldWindow& held : windows_) held.sequence.Drop();
}

Status Frame::RunSegments() {
  RETURN_IF_ERROR(FollowPlan());
  PointToVariables();
  Drop(program_.unread_inputs);
  for (SegmentRunner& runner : runners_) {
    RETURN_IF_ERROR(engine_.CheckCancelled());
    if (runner.segment->is_prologue) {
      RETURN_IF_ERROR(RunPrologue(runner));
    } else if (runner.segment->has_stage()) {
      RETURN_IF_ERROR(SelectStage(runner));
      RETURN_IF_ERROR(runner.stages.front()->Run());
      Drop(runner.segment->dead_after_stage);
    }
    if (runner.node == nullptr) continue;
    RETURN_IF_ERROR(runner.node->Run());
    Drop(runner.segment->dead_after_node);
  }
  return {};
}

CompiledStage* Frame::OnlyStage() const {
  if (runners_.size() > 1 || !variables_.empty() || program_.plan != nullptr) return nullptr;
  return runners_[0].stages.empty() ? nullptr : runners_[0].stages.front().get();
}

Status Frame::Run() {
  Status status = CatchOutOfMemory([&] { return RunSegments(); });
  if (!status.ok()) {
    for (Slot& slot : slots_) slot.Drop();
    has_prologue_results_ = false;
  }
  return status;
}

}  // namespace darter
