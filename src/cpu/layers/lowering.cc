#include "cpu/layers/lowering.h"

#include <algorithm>
#include <iterator>

#include "cpu/layers/operand.h"
#include "cpu/layers/rules.h"
#include "cpu/passes/passes.h"
#include "exec/node_context.h"

namespace darter::cpu {
namespace {

#define DARTER_RULE(name) name,
constexpr Result<bool> (*kRules[])(Lowering&, const StageNode&) = {
#include "cpu/layers/rules.inc"
};
#undef DARTER_RULE

constexpr int64_t kMostElements = int64_t{1} << 30;

}  // namespace

Lowering::Lowering(Stage& stage, Target& target) : stage_(stage), target_(target), uses_(stage) {}

Result<std::vector<Lowered>> Lowering::Lower(Stage& stage, Target& target) {
  Lowering lowering(stage, target);
  std::vector<bool> wanted;
  wanted.reserve(stage.values.size());
  for (const Value& value : stage.values) wanted.push_back(value.is_output);

  std::vector<Lowered> reversed;
  for (auto i = static_cast<int32_t>(stage.nodes.size()) - 1; i >= 0; --i) {
    const StageNode& node = stage.nodes[i];
    const auto is_wanted = [&](ValueId id) { return id != kOmitted && wanted[id]; };
    if (!HasSideEffects(*node.op) && std::ranges::none_of(node.outputs, is_wanted)) continue;
    if (WidensConstant(stage, node) && !stage.values[node.outputs[0]].is_output) {
      RETURN_IF_ERROR(stage.Fold(node));
      continue;
    }
    lowering.current_ = i;
    RETURN_IF_ERROR(lowering.LowerNode(node));
    wanted.resize(stage.values.size());
    for (const Lowered& work : lowering.emitted_) {
      for (const ValueId id : work.step.reads) wanted[id] = true;
      if (work.layer == nullptr) continue;
      for (const Layer::Operand& input : work.layer->inputs) wanted[input.value] = true;
    }
    std::move(lowering.emitted_.rbegin(), lowering.emitted_.rend(), std::back_inserter(reversed));
  }
  std::ranges::reverse(reversed);
  return reversed;
}

Status Lowering::LowerNode(const StageNode& node) {
  if (IsBuiltIn(node) && HasOrdinarySizes(node)) {
    for (const auto rule : kRules) {
      emitted_.clear();
      ASSIGN_OR_RETURN(const bool taken, rule(*this, node));
      if (taken) return {};
    }
  }
  emitted_.clear();
  Emit(ReferenceStep(stage_, node));
  return {};
}

bool Lowering::HasOrdinarySizes(const StageNode& node) const {
  const auto ordinary = [&](ValueId id) {
    if (id == kOmitted) return true;
    const int64_t elements = tensor(id).elements();
    return elements > 0 && elements < kMostElements && BitsOf(tensor(id).type) > 0;
  };
  return !node.op->traits.contains(OpTrait::kSizedInEval) &&
         std::ranges::all_of(node.inputs, ordinary) && std::ranges::all_of(node.outputs, ordinary);
}

Image Lowering::ImageOf(ValueId id) const {
  const Shape& shape = tensor(id).shape;
  const int rank = shape.rank();
  Image image{.value = id, .element_bytes = BitsOf(tensor(id).type) / 8};
  if (rank == 0) return image;
  image.channels = shape.back();
  if (rank < 4) {
    image.height = static_cast<int32_t>(shape.elements(0, rank - 1));
  } else {
    image.batches = static_cast<int32_t>(shape.elements(0, rank - 3));
    image.height = shape[rank - 3];
    image.width = shape[rank - 2];
  }
  return image;
}

const Tensor* Lowering::Constant(ValueId id) const {
  return id != kOmitted && stage_.values[id].is_constant() ? &tensor(id) : nullptr;
}

const Value* Lowering::Weights(ValueId id) const {
  if (Constant(id) != nullptr) return &stage_.values[id];
  const StageNode* source = uses_.Source(id);
  return source != nullptr && WidensConstant(stage_, *source) ? &stage_.values[source->inputs[0]]
                                                              : nullptr;
}

const StageNode* Lowering::Producer(ValueId id) const {
  const StageNode* producer = uses_.Producer(id, current_);
  return producer != nullptr && HasOrdinarySizes(*producer) ? producer : nullptr;
}

const StageNode* Lowering::SoleProducer(ValueId id) const {
  return uses_.SoleProducer(id, current_) != nullptr ? Producer(id) : nullptr;
}

Image Lowering::Temporary(Image like) {
  like.value = stage_.AddValue(
      {.type = DType::kUInt8,
       .shape = {like.batches, like.height, like.width, like.channels, like.element_bytes}});
  return like;
}

Image Lowering::WithSlack(const Image& image) {
  const Value& value = stage_.values[image.value];
  if (value.origin == Value::Origin::kComputed && !value.is_output) return image;
  return EmitOperand(*this, image, {});
}

void Lowering::Emit(LayerPtr layer) {
  const StageNode& node = stage_.nodes[current_];
  if (layer->label.empty()) layer->label = node.op->name();
  layer->model_nodes.push_back(node.model_node);
  EmitHelper(std::move(layer));
}

void Lowering::Emit(Step step) {
  const StageNode& node = stage_.nodes[current_];
  if (step.label.empty()) step.label = node.op->name();
  if (step.model_nodes.empty()) step.model_nodes.push_back(node.model_node);
  emitted_.push_back({.step = std::move(step)});
}

void Lowering::EmitHelper(LayerPtr layer) { emitted_.push_back({.layer = std::move(layer)}); }

}  // namespace darter::cpu
