#include "runtime/compiled_stage.h"

#include <algorithm>

#include "base/check.h"
#include "exec/node_context.h"
#include "runtime/engine.h"
#include "runtime/reference_kernel.h"

namespace darter {

Result<std::unique_ptr<CompiledStage>> CompiledStage::Create(Engine& engine, const Program& program,
                                                             const Segment& segment,
                                                             std::span<Slot> slots) {
  ASSIGN_OR_RETURN(BuiltStage built, BuildStage(engine, program, segment, slots));
  std::unique_ptr<CompiledStage> compiled(
      new CompiledStage(engine, program, std::move(built.stage)));
  std::vector<ValueId> variables;
  for (ValueId id = 0; id < std::ssize(built.slots); ++id) {
    Slot* slot = &slots[built.slots[id]];
    Value& value = compiled->stage_->values[id];
    const ProgramTensor::Kind kind = program.tensors[built.slots[id]].kind;
    if (kind == ProgramTensor::Kind::kVariable) variables.push_back(id);
    if (value.origin == Value::Origin::kOutside) {
      compiled->input_shapes_.push_back({slot, slot->shape});
    } else if (kind != ProgramTensor::Kind::kConstant) {
      compiled->computed_shapes_.push_back({slot, value.tensor.shape});
    }
  }
  RETURN_IF_ERROR(compiled->Compile());
  const StageMemory memory = PlanStageMemory(*compiled->stage_, compiled->steps_, variables);
  RETURN_IF_ERROR(engine.arena.Reserve(memory.arena_bytes + kReadableSlack));
  RETURN_IF_ERROR(compiled->LinkValues(memory, segment, built.slots, slots));
  RETURN_IF_ERROR(compiled->MakeTasks(memory));
  return compiled;
}

Status CompiledStage::Compile() {
  if (engine_.compiler != nullptr) {
    ASSIGN_OR_RETURN(steps_, engine_.compiler->Compile(*stage_));
    return {};
  }
  steps_.reserve(stage_->nodes.size());
  for (const StageNode& node : stage_->nodes) steps_.push_back(ReferenceStep(*stage_, node));
  return {};
}

Status CompiledStage::LinkValues(const StageMemory& memory, const Segment& segment,
                                 std::span<const SlotId> slot_ids, std::span<Slot> slots) {
  const auto slot_of = [&](ValueId id) { return &slots[slot_ids[id]]; };
  const auto donor_of = [&](ValueId id) -> Slot* {
    const ValueId donor = memory.values[id].donor;
    const bool dies = donor != plan::kNone && !stage_->values[donor].is_constant() &&
                      std::ranges::binary_search(segment.dead_after_stage, slot_ids[donor]);
    return dies ? slot_of(donor) : nullptr;
  };
  for (ValueId id = 0; id < std::ssize(stage_->values); ++id) {
    Value& value = stage_->values[id];
    if (value.is_output && value.is_constant()) {
      // A copy, since a loop can hold the value for longer than this stage stays cached.
      folded_outputs_.push_back({slot_of(id), Slot{value.tensor}});
      RETURN_IF_ERROR(folded_outputs_.back().contents.Own(engine_.pool));
    } else if (value.is_output) {
      outputs_.push_back({slot_of(id), value.tensor.bytes, donor_of(id)});
    }
    const ValueId owner_id = memory.values[id].owner;
    if (owner_id == plan::kNone) continue;
    const Value& owner = stage_->values[owner_id];
    if (owner.is_constant()) {
      value.tensor.data = owner.tensor.data;
    } else if (owner.origin == Value::Origin::kOutside) {
      in_inputs_.push_back({&value.tensor, slot_of(owner_id)});
    } else if (owner.is_output) {
      in_outputs_.push_back({&value.tensor, slot_of(owner_id)});
    } else {
      in_arena_.push_back({&value.tensor, memory.offsets[owner_id]});
    }
  }
  return {};
}

Status CompiledStage::MakeTasks(const StageMemory& memory) {
  const auto is_empty = [&](ValueId id) { return memory.values[id].bytes == 0; };
  tasks_.reserve(steps_.size());
  for (size_t i = 0; i < steps_.size(); ++i) {
    Step& step = steps_[i];
    if (IsView(step) && memory.values[step.reads[0]].owner == memory.values[step.writes[0]].owner) {
      continue;
    }
    if (step.kernel == nullptr) {
      const StageNode& node = *step.node;
      if (!HasSideEffects(*node.op) && std::ranges::all_of(step.writes, is_empty)) continue;
      const Result<void*> state = engine_.state.OperatorState(
          program_.subgraph, node.site < 0 ? node.site : program_.StateKey(node.site),
          node.state_bytes);
      if (!state.ok()) return AtStep(step, state.status());
      step.kernel = NewReferenceKernel(*stage_, node, *state);
    }
    tasks_.push_back({step.kernel.get(), memory.scratch_offsets[i], &step, nullptr});
  }
  return {};
}

void CompiledStage::FreePackedConstants() {
  std::vector<bool> read(stage_->values.size());
  for (const Step& step : steps_) {
    for (const ValueId id : step.reads) read[id] = true;
  }
  stage_->FreeConstantsExcept(read);
}

void CompiledStage::PublishShapes() const {
  for (const auto& [slot, shape] : computed_shapes_) slot->shape = shape;
}

Status CompiledStage::PlaceOutputs() {
  for (const auto& [slot, bytes, donor] : outputs_) {
    slot->bytes = bytes;
    RETURN_IF_ERROR(slot->Place(engine_.pool, donor));
  }
  for (const auto& [value, slot] : in_outputs_) value->data = slot->data;
  for (const auto& [slot, contents] : folded_outputs_) slot->Share(contents);
  return {};
}

inline void CompiledStage::PointToInputsAndArena() {
  if (arena_ != engine_.arena.data()) [[unlikely]] {
    arena_ = engine_.arena.data();
    for (const auto& [value, offset] : in_arena_) value->data = arena_ + offset;
  }
  for (const auto& [value, slot] : in_inputs_) {
    value->data = slot->data;
    value->bytes = slot->bytes;
  }
}

Status CompiledStage::Run() {
  PointToInputsAndArena();  // First, since an output may take the memory of an input.
  RETURN_IF_ERROR(PlaceOutputs());
  return RunTasks();
}

Status CompiledStage::RunAgain() {
  PointToInputsAndArena();
  return RunTasks();
}

inline Status CompiledStage::RunTasks() {
  const bool profiling = engine_.profiler.on();
  for (Task& task : tasks_) {
    RETURN_IF_ERROR(engine_.CheckCancelled());
    Fence fence(engine_.arena);
    if constexpr (kSanitized) OpenOperands(task, fence);
    const Status status =
        profiling ? RunProfiled(task) : task.kernel->Run(arena_ + task.scratch_offset);
    if (!status.ok()) [[unlikely]] {
      return AtStep(*task.step, status);
    }
  }
  return {};
}

void CompiledStage::OpenOperands(const Task& task, Fence& fence) const {
  const Step& step = *task.step;
  const size_t slack = step.node == nullptr ? kReadableSlack : 0;
  fence.Open(task.scratch_offset, step.scratch_bytes, slack);
  for (const auto* operands : {&step.reads, &step.writes}) {
    for (const ValueId id : *operands) {
      const Tensor& tensor = stage_->tensor(id);
      const size_t offset =
          reinterpret_cast<uintptr_t>(tensor.data) - reinterpret_cast<uintptr_t>(arena_);
      if (offset < engine_.arena.size()) fence.Open(offset, tensor.bytes, slack);
    }
  }
}

Status CompiledStage::RunProfiled(Task& task) {
  if (task.profile == nullptr) {
    task.profile = &engine_.profiler.EntryFor({.label = task.step->label,
                                               .subgraph = program_.subgraph,
                                               .nodes = task.step->model_nodes,
                                               .multiply_adds = task.step->multiply_adds,
                                               .integer = task.step->integer,
                                               .reference = task.step->node != nullptr});
  }
  return engine_.profiler.Time(*task.profile,
                               [&] { return task.kernel->Run(arena_ + task.scratch_offset); });
}

Status CompiledStage::AtStep(const Step& step, const Status& fault) const {
  if (step.node != nullptr && step.node->site >= 0) return program_.AtSite(step.node->site, fault);
  if (step.model_nodes.empty() || step.model_nodes[0] < 0) return fault;
  return program_.AtModelNode(step.model_nodes[0], fault);
}

}  // namespace darter
