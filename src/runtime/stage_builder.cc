#include "runtime/stage_builder.h"

#include <algorithm>
#include <unordered_map>

#include "base/check.h"
#include "exec/node_context.h"
#include "graph/densify.h"
#include "runtime/engine.h"
#include "runtime/model_shared.h"
#include "runtime/pinned_shape.h"

namespace darter {
namespace {

using Kind = ProgramTensor::Kind;
using Origin = Value::Origin;

class StageBuilder {
 public:
  StageBuilder(Engine& engine, const Program& program, std::span<const Slot> slots)
      : engine_(engine), program_(program), slots_(slots) {
    stage_.subgraph = program.subgraph;
    stage_.services = &engine.services;
    stage_.constants = &engine.model.shared().constants;
  }

  Result<BuiltStage> Build(const Segment& segment) {
    RETURN_IF_ERROR(Gather(segment));
    std::ranges::sort(sites_);
    stage_.nodes.reserve(sites_.size());
    for (const int32_t site : sites_) RETURN_IF_ERROR(program_.AtSite(site, AddNode(site)));
    for (const SlotId slot : segment.results) stage_.values[ids_.at(slot)].is_output = true;
    FreeSpentConstants();
    return std::move(built_);
  }

 private:
  // Adds the values of the staged nodes, and of the folded ones that they depend on.
  Status Gather(const Segment& segment) {
    sites_ = segment.staged_nodes;
    ids_.reserve(3 * sites_.size());
    for (const int32_t site : sites_) {
      for (const SlotId output : program_.nodes[site].outputs) AddValue(output);
    }
    for (const SlotId slot : segment.results) RETURN_IF_ERROR(Need(slot, /*to_compile=*/true));
    for (size_t next = 0; next < sites_.size(); ++next) {  // It grows meanwhile.
      const ProgramNode& node = program_.nodes[sites_[next]];
      for (int i = 0; i < std::ssize(node.inputs); ++i) {
        if (node.inputs[i] == kOmitted) continue;
        const bool folded = node.mode == ProgramNode::Mode::kFolded;
        RETURN_IF_ERROR(
            Need(node.inputs[i], folded ? node.reads(i) : node.op->value_inputs.contains(i)));
      }
    }
    return {};
  }

  ValueId AddValue(SlotId slot) {
    const ValueId id = stage_.AddValue(program_.tensors[slot].info->tensor);
    stage_.values[id].id_once_folded = program_.tensors[slot].constant_id;
    built_.slots.push_back(slot);
    needed_to_compile_.push_back(false);
    ids_[slot] = id;
    return id;
  }

  Status Need(SlotId slot, bool to_compile) {
    if (!ids_.contains(slot)) RETURN_IF_ERROR(AddOperand(slot));
    if (to_compile) needed_to_compile_[ids_[slot]] = true;
    return {};
  }

  // Adds a value that no staged node computes.
  Status AddOperand(SlotId slot) {
    const ProgramTensor& tensor = program_.tensors[slot];
    const ValueId id = AddValue(slot);
    Value& value = stage_.values[id];
    if (tensor.kind == Kind::kConstant) {
      value.tensor = tensor.info->tensor;
      value.origin = Origin::kConstant;
      value.constant_id = tensor.constant_id;
    } else if (tensor.kind != Kind::kFolded) {
      value.origin = Origin::kOutside;
      value.tensor.shape = slots_[slot].shape;
      ASSIGN_OR_RETURN(value.tensor.bytes, ByteSize(value.tensor.type, value.tensor.shape));
    } else if (tensor.producer < 0) {
      if (stage_.ReuseConstant(id)) return {};
      ASSIGN_OR_RETURN(Buffer dense, Buffer::Uninitialized(value.tensor.bytes));
      Densify(*tensor.info, dense.data());
      stage_.SetConstant(id, std::make_shared<Buffer>(std::move(dense)));
    } else {
      const std::vector<SlotId>& siblings = program_.nodes[tensor.producer].outputs;
      if (siblings.size() == 1 && stage_.ReuseConstant(id)) return {};
      for (const SlotId sibling : siblings) {
        if (sibling != slot) AddValue(sibling);
      }
      sites_.push_back(tensor.producer);
    }
    return {};
  }

  Status AddNode(int32_t site) {
    const ProgramNode& source = program_.nodes[site];
    StageNode node{.op = source.op,
                   .model_node = source.model_node,
                   .inputs = IdsOf(source.inputs),
                   .outputs = IdsOf(source.outputs),
                   .options = source.source->options,
                   .custom_options = source.source->custom_options,
                   .site = site};
    for (const int32_t index : source.source->intermediates) {
      const Subgraph& owner = program_.graph->subgraphs[source.subgraph];
      node.intermediates.push_back(stage_.AddValue(owner.tensors[index].tensor));
    }
    if (const Status fault = stage_.Prepare(node); !fault.ok()) {
      return BlamePinnedShape(program_, slots_, source, stage_.tensors(node.inputs), fault);
    }
    RETURN_IF_ERROR(CheckSizes(node));
    if (source.mode == ProgramNode::Mode::kFolded && !IsLeftToCompiler(node)) {
      return stage_.Fold(node);
    }
    stage_.nodes.push_back(std::move(node));
    return {};
  }

  // Ahead of the compiler, whose own memory grows with these sizes.
  Status CheckSizes(const StageNode& node) const {
    for (const auto* operands : {&node.inputs, &node.outputs}) {
      for (const ValueId id : *operands) {
        if (id == kOmitted || stage_.values[id].is_constant()) continue;
        const size_t bytes = stage_.tensor(id).bytes;
        if (bytes != kUnsized) RETURN_IF_ERROR(CheckAllocation(bytes));
      }
    }
    return {};
  }

  std::vector<ValueId> IdsOf(std::span<const SlotId> slots) const {
    std::vector<ValueId> ids;
    ids.reserve(slots.size());
    for (const SlotId slot : slots) ids.push_back(slot == kOmitted ? kOmitted : ids_.at(slot));
    return ids;
  }

  bool IsLeftToCompiler(const StageNode& node) const {
    return engine_.compiler != nullptr && node.op->code == OpCode::kDequantize &&
           !engine_.resolver.IsUsers(node.op) &&
           stage_.tensor(node.inputs[0]).type == DType::kFloat16 &&
           !needed_to_compile_[node.outputs[0]];
  }

  // Frees the constants that only served to fold others.
  void FreeSpentConstants() {
    std::vector<bool> read(stage_.values.size());
    for (const StageNode& node : stage_.nodes) {
      for (const ValueId input : node.inputs) {
        if (input != kOmitted) read[input] = true;
      }
    }
    stage_.FreeConstantsExcept(read);
  }

  Engine& engine_;
  const Program& program_;
  std::span<const Slot> slots_;
  BuiltStage built_{.stage = std::make_unique<Stage>()};
  Stage& stage_ = *built_.stage;
  std::vector<int32_t> sites_;
  std::unordered_map<SlotId, ValueId> ids_;
  std::vector<bool> needed_to_compile_;  // By value.
};

}  // namespace

Result<BuiltStage> BuildStage(Engine& engine, const Program& program, const Segment& segment,
                              std::span<const Slot> slots) {
  return StageBuilder(engine, program, slots).Build(segment);
}

}  // namespace darter
