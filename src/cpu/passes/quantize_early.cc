// Operators that only copy floats, then QUANTIZE  =>  QUANTIZE, then those operators.
// They move a quarter of the bytes, and the QUANTIZE often meets a DEQUANTIZE to make a table with.

#include <ranges>
#include <utility>
#include <vector>

#include "base/check.h"
#include "cpu/passes/passes.h"
#include "cpu/passes/rewriter.h"

namespace darter::cpu {
namespace {

bool QuantizesFloats(const Stage& stage, const StageNode& node) {
  return stage.tensor(node.inputs[0]).type == DType::kFloat32 &&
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

Status QuantizeEarly(Rewriter& rewriter, const StageNode& node) {
  if (!QuantizesFloats(rewriter.stage(), node)) return {};
  std::vector<const StageNode*> movers;
  for (const StageNode* mover = rewriter.SoleProducer(node.inputs[0]);
       mover != nullptr && OnlyCopies(rewriter.stage(), *mover);
       mover = rewriter.SoleProducer(mover->inputs[0])) {
    movers.push_back(mover);
  }
  if (movers.empty()) return {};
  StageNode last = node;
  last.inputs[0] = movers.back()->inputs[0];
  for (const StageNode* mover : movers | std::views::reverse) {
    ASSIGN_OR_RETURN(const ValueId quantized, rewriter.Add(std::exchange(last, *mover)));
    last.inputs[0] = last.outputs[0] = quantized;
  }
  return rewriter.Add(std::move(last), node.outputs[0]).status();
}

}  // namespace

Status QuantizeBeforeMoving(Stage& stage) {
  return Rewriter::Apply(stage, {OpCode::kQuantize}, QuantizeEarly);
}

}  // namespace darter::cpu
