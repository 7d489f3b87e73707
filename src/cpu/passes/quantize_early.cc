// Operators that only copy floats, then QUANTIZE  =>  QUANTIZE, then those operators.
// They move a quarter of the bytes, and the QUANTIZE often meets a DEQUANTIZE to make a table with.

#include <ranges>
#include <utility>
#include <vector>

#include "base/check.h"
#include "cpu/passes/passes.h"
#include "cpu/passes/uses.h"

namespace darter::cpu {
namespace {

bool QuantizesFloats(const Stage& stage, const StageNode& node) {
  return node.op->code == OpCode::kQuantize && IsBuiltIn(node) &&
         stage.tensor(node.inputs[0]).type == DType::kFloat32 &&
         BitsOf(stage.tensor(node.outputs[0]).type) == 8 &&
         !stage.tensor(node.outputs[0]).quantization.per_channel();
}

bool OnlyCopies(const Stage& stage, const StageNode& node) {
  using enum OpCode;
  const OpCode code = node.op->code;
  return (code == kMirrorPad || code == kResizeNearestNeighbor || code == kTranspose) &&
         !stage.values[node.inputs[0]].is_constant() &&
         stage.values[node.inputs[1]].is_constant() &&
         stage.tensor(node.inputs[0]).elements() <= stage.tensor(node.outputs[0]).elements();
}

}  // namespace

Status QuantizeBeforeMoving(Stage& stage) {
  const Uses uses(stage);
  std::vector<StageNode> nodes;
  for (int32_t i = 0; i < std::ssize(stage.nodes); ++i) {
    nodes.push_back(stage.nodes[i]);
    if (!QuantizesFloats(stage, nodes.back())) continue;
    std::vector<const StageNode*> movers;
    for (const StageNode* mover = uses.SoleProducer(nodes.back().inputs[0], i);
         mover != nullptr && OnlyCopies(stage, *mover);
         mover = uses.SoleProducer(mover->inputs[0], i)) {
      movers.push_back(mover);
    }
    if (movers.empty()) continue;

    // Nothing reads the float copies any longer, so they are never lowered.
    const ValueId result = nodes.back().outputs[0];
    nodes.back().inputs[0] = movers.back()->inputs[0];
    for (const StageNode* mover : movers | std::views::reverse) {
      const ValueId between = stage.AddValue(stage.tensor(result));
      nodes.back().outputs[0] = between;
      RETURN_IF_ERROR(stage.Prepare(nodes.back()));
      nodes.push_back(*mover);
      nodes.back().inputs[0] = between;
    }
    nodes.back().outputs[0] = result;
    RETURN_IF_ERROR(stage.Prepare(nodes.back()));
  }
  stage.nodes = std::move(nodes);
  return {};
}

}  // namespace darter::cpu
