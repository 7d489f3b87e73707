#include <vector>

#include "base/check.h"
#include "cpu/passes/passes.h"
#include "cpu/passes/uses.h"

namespace darter::cpu {
namespace {

bool TakesWeights(const StageNode& node, size_t input) {
  using enum OpCode;
  const OpCode code = node.op->code;
  return input == 1 && (code == kConv2D || code == kDepthwiseConv2D || code == kTransposeConv ||
                        code == kFullyConnected || code == kBatchMatmul);
}

}  // namespace

bool WidensConstant(const Stage& stage, const StageNode& node) {
  return node.op->code == OpCode::kDequantize && stage.values[node.inputs[0]].is_constant() &&
         stage.tensor(node.inputs[0]).type == DType::kFloat16 && IsBuiltIn(node);
}

Status FoldFloat16(Stage& stage) {
  std::vector<bool> read_as_float32(stage.values.size());
  for (const StageNode& node : stage.nodes) {
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i] != kOmitted && !TakesWeights(node, i))
        read_as_float32[node.inputs[i]] = true;
    }
  }
  for (const StageNode& node : stage.nodes) {
    if (WidensConstant(stage, node) && read_as_float32[node.outputs[0]] &&
        !stage.values[node.outputs[0]].is_output) {
      RETURN_IF_ERROR(stage.Fold(node));
    }
  }
  std::erase_if(stage.nodes, [&](const StageNode& node) {
    return WidensConstant(stage, node) && stage.values[node.outputs[0]].is_constant();
  });
  return {};
}

}  // namespace darter::cpu
