// x * logistic(a x + b x^3) and x * (1 + tanh(a x + b x^3)) / 2: swish, and the forms of GELU that
// converters leave spelled out.

#include <algorithm>

#include "cpu/kernels/float_map.h"
#include "cpu/layers/pointwise/map.h"
#include "cpu/layers/pointwise/polynomial.h"
#include "cpu/layers/pointwise/unary_function.h"
#include "cpu/layers/rules.h"

namespace darter::cpu {
namespace {

// The variables are x and the sigmoid.
constexpr Powers kLinear = {1, 0};
constexpr Powers kCubic = {3, 0};
constexpr Powers kGated = {1, 1};

bool IsSigmoid(const StageNode* node) {
  return node->op->code == OpCode::kLogistic || node->op->code == OpCode::kTanh;
}

std::optional<Gate> AsGate(const Lowering& lowering, const UnaryFunction& function) {
  const auto found = std::ranges::find_if(function.nodes, IsSigmoid);
  if (found == function.nodes.end()) return {};
  const StageNode& sigmoid = **found;
  const bool tanh = sigmoid.op->code == OpCode::kTanh;
  Expander expander(lowering, {function.argument, sigmoid.outputs[0]});

  const std::optional<Polynomial> outer = expander.Expand(*function.nodes.front());
  if (!outer || !outer->IsWithin({kLinear, kGated}) || outer->Scalar(kGated) != (tanh ? 0.5 : 1) ||
      outer->Scalar(kLinear) != (tanh ? 0.5 : 0)) {
    return {};
  }
  const std::optional<Polynomial> inner = expander.Expand(sigmoid.inputs[0]);
  if (!inner || !inner->IsWithin({kLinear, kCubic})) return {};
  const double factor = tanh ? 2 : 1;
  return Gate{static_cast<float>(factor * (*inner)[kLinear][0]),
              static_cast<float>(factor * (*inner)[kCubic][0])};
}

}  // namespace

Result<bool> LowerGate(Lowering& lowering, const StageNode& node) {
  const OpCode code = node.op->code;
  if ((code != OpCode::kMul && code != OpCode::kAdd && code != OpCode::kDiv) ||
      lowering.tensor(node.outputs[0]).type != DType::kFloat32) {
    return false;
  }
  for (const UnaryFunction& function : UnaryFunctionsOf(lowering, node)) {
    const std::optional<Gate> gate = AsGate(lowering, function);
    if (!gate) continue;
    BoundMap map = Bind(FloatMapKernelsAt(lowering.isa()).gate, *gate);
    map.label = "gate";
    map.absorbed = function.nodes;
    return EmitElementwise(lowering, std::span(&function.argument, 1), node.outputs[0],
                           std::move(map));
  }
  return false;
}

}  // namespace darter::cpu
