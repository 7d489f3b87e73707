// Runs the reference kernel of an operator with no vector form on a few rows at a time, so that it
// still shares threads and a chain with its neighbours.

#include "cpu/layers/pointwise/map.h"
#include "cpu/layers/pointwise/operators.h"
#include "cpu/layers/rules.h"
#include "exec/node_context.h"
#include "ops/elementwise/numbers.h"

namespace darter::cpu {
namespace {

constexpr int64_t kLeastElements = 2048;
constexpr double kCyclesPerElement = 6;

class SliceContext final : public NodeContext {
 public:
  using NodeContext::NodeContext;
};

// A layer cannot report an error, such as a zero divisor or the root of a negative integer.
bool MayFail(const Lowering& lowering, const StageNode& node) {
  using enum OpCode;
  const OpCode code = node.op->code;
  const bool partial = code == kDiv || code == kFloorDiv || code == kFloorMod || code == kPow ||
                       code == kSqrt || code == kRsqrt;
  return partial && !ops::kRealTypes.contains(lowering.tensor(node.inputs[0]).type);
}

BoundMap ReferenceMap(const Lowering& lowering, const StageNode& node, int32_t unit_elements) {
  std::vector<Tensor> operands;
  operands.reserve(node.inputs.size() + 1);
  for (const ValueId id : node.inputs) operands.push_back(lowering.tensor(id));
  operands.push_back(lowering.tensor(node.outputs[0]));
  const auto run = [&node, operands, unit_elements](const MapCall& call) {
    const size_t inputs = operands.size() - 1;
    Tensor slices[kMostMapInputs + 1];
    Tensor* addresses[kMostMapInputs + 1];
    for (size_t i = 0; i <= inputs; ++i) {
      slices[i] = operands[i];
      slices[i].shape = {static_cast<int32_t>(call.count), unit_elements};
      slices[i].data = i < inputs ? const_cast<void*>(call.inputs[i]) : call.output;
      slices[i].bytes = call.count * unit_elements * (BitsOf(slices[i].type) / 8);
      addresses[i] = &slices[i];
    }
    SliceContext context(*node.op,
                         {.inputs = {addresses, inputs}, .outputs = {addresses + inputs, 1}},
                         node.options, node.custom_options, nullptr);
    static_cast<void>(context.Eval(node.prepared_params, nullptr, nullptr));
  };
  return {.run = run, .cycles = kCyclesPerElement};
}

}  // namespace

Result<bool> LowerReferenceMap(Lowering& lowering, const StageNode& node) {
  const OpCode code = node.op->code;
  const bool by_pixel =
      code == OpCode::kSoftmax || code == OpCode::kLogSoftmax || code == OpCode::kL2Normalization;
  if (!by_pixel && (!IsElementwise(lowering.stage(), node) || MayFail(lowering, node)))
    return false;
  const Tensor& output = lowering.tensor(node.outputs[0]);
  if (output.elements() < kLeastElements) return false;
  // As a step of its own it works in place, and so does nothing.
  if (code == OpCode::kCast && output.type == lowering.tensor(node.inputs[0]).type) return false;
  if (!by_pixel) {
    return EmitElementwise(lowering, node.inputs, node.outputs[0], ReferenceMap(lowering, node, 1));
  }
  return EmitPixelwise(lowering, node.inputs[0], node.outputs[0],
                       ReferenceMap(lowering, node, output.shape.back()));
}

}  // namespace darter::cpu
