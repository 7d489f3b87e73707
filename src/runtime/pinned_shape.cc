#include "runtime/pinned_shape.h"

#include <algorithm>

#include "base/check.h"

namespace darter {
namespace {

// The stored constant that a tensor is or, through first operands, was folded from.
const ProgramTensor* StoredSource(const Program& program, SlotId slot) {
  if (slot == kOmitted || program.tensors[slot].constant_id < 0) return nullptr;
  while (slot != kOmitted && program.tensors[slot].producer >= 0) {
    const std::vector<SlotId>& inputs = program.nodes[program.tensors[slot].producer].inputs;
    slot = inputs.empty() ? kOmitted : inputs[0];
  }
  return slot == kOmitted ? nullptr : &program.tensors[slot];
}

}  // namespace

Status BlamePinnedShape(const Program& program, std::span<const Slot> slots,
                        const ProgramNode& node, std::span<Tensor* const> operands,
                        const Status& fault) {
  const auto declared = [&](SlotId slot) { return program.tensors[slot].info->tensor.shape; };
  bool changed = false;
  const ProgramTensor* culprit = nullptr;
  for (int i = 0; i < std::ssize(node.inputs); ++i) {
    if (node.inputs[i] == kOmitted) continue;
    changed |= operands[i]->shape != declared(node.inputs[i]);
    const ProgramTensor* constant = StoredSource(program, node.inputs[i]);
    if (constant != nullptr && culprit == nullptr &&
        (node.op->value_inputs.contains(i) || operands[i]->elements() > 1)) {
      culprit = constant;
    }
  }
  const bool resized = std::ranges::any_of(
      program.source().inputs, [&](SlotId input) { return slots[input].shape != declared(input); });
  if (!resized || !changed || culprit == nullptr || fault.code() != StatusCode::kInvalid) {
    return fault;
  }
  return Invalid(
      "{}; constant tensor {} ('{}') pins this shape, so the model cannot take the "
      "resized inputs",
      fault.message(), culprit->index, culprit->info->name);
}

}  // namespace darter
