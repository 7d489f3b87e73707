// Elementwise operators of float32.

#include "cpu/kernels/float_map.h"

#include <algorithm>
#include <cmath>

#include "cpu/layers/pointwise/map.h"
#include "cpu/layers/pointwise/operators.h"
#include "cpu/layers/rules.h"

namespace darter::cpu {
namespace {

using Kernels = FloatMapKernels;

bool IsRectifier(OpCode code) {
  using enum OpCode;
  return code == kRelu || code == kRelu6 || code == kRelu0To1 || code == kReluN1To1;
}

BoundMap UnaryMap(const Kernels& kernels, const StageNode& node) {
  using enum OpCode;
  const OpCode code = node.op->code;
  if (IsRectifier(code)) return Bind(kernels.clamp, node.params<ops::Bounds<float>>());
  if (code == kLeakyRelu) {
    return Bind(kernels.leaky_relu, node.options.as<LeakyReluOptions>().alpha);
  }
  if (code == kGelu && node.options.as<GeluOptions>().approximate) {
    constexpr float kLinear = 1.5957691F;  // 2 * sqrt(2 / pi)
    return Bind(kernels.gate, {.linear = kLinear, .cubic = kLinear * 0.044715F});
  }
  constexpr std::pair<OpCode, Kernels::Plain Kernels::*> kPlain[] = {
      {kAbs, &Kernels::abs},
      {kNeg, &Kernels::neg},
      {kSquare, &Kernels::square},
      {kSqrt, &Kernels::sqrt},
      {kRsqrt, &Kernels::rsqrt},
      {kFloor, &Kernels::floor},
      {kCeil, &Kernels::ceil},
      {kRound, &Kernels::round},
      {kExp, &Kernels::exp},
      {kLog, &Kernels::log},
      {kLogistic, &Kernels::logistic},
      {kTanh, &Kernels::tanh},
      {kSin, &Kernels::sin},
      {kCos, &Kernels::cos},
      {kElu, &Kernels::elu},
      {kGelu, &Kernels::gelu},
      {kHardSwish, &Kernels::hard_swish}};
  for (const auto& [listed, kernel] : kPlain) {
    if (listed == code) return Bind(kernels.*kernel, {});
  }
  return {};
}

Kernels::Clamped BinaryKernel(const Kernels& kernels, OpCode code) {
  using enum OpCode;
  constexpr std::pair<OpCode, Kernels::Clamped Kernels::*> kBinary[] = {
      {kAdd, &Kernels::add},
      {kSub, &Kernels::sub},
      {kMul, &Kernels::mul},
      {kDiv, &Kernels::div},
      {kSquaredDifference, &Kernels::squared_difference},
      {kMaximum, &Kernels::maximum},
      {kMinimum, &Kernels::minimum},
      {kPrelu, &Kernels::prelu}};
  for (const auto& [listed, kernel] : kBinary) {
    if (listed == code) return kernels.*kernel;
  }
  return {};
}

// The node without an activation that computes `id` for one reader, which does not stretch it.
const StageNode* OpenProducer(const Lowering& lowering, ValueId id, const StageNode& reader) {
  const StageNode* producer = lowering.SoleProducer(id);
  const bool stretched =
      lowering.tensor(id).elements() < lowering.tensor(reader.outputs[0]).elements();
  return producer == nullptr || stretched || HasActivation(*producer) ? nullptr : producer;
}

// `last` is `node` or a rectifier of its result.
bool EmitBinary(Lowering& lowering, const StageNode& node, const StageNode& last) {
  const Kernels& kernels = FloatMapKernelsAt(lowering.isa());
  const bool rectified = &last != &node;
  const auto bounds = rectified ? last.params<ops::Bounds<float>>() : ActivationOf(node);
  const std::string label =
      std::string(node.op->name()) + (rectified ? "+" + std::string(last.op->name()) : "");

  for (int side = 0; side < 2 && node.op->code == OpCode::kAdd; ++side) {
    const StageNode* product = OpenProducer(lowering, node.inputs[side], node);
    if (product == nullptr || product->op->code != OpCode::kMul) continue;
    BoundMap map = Bind(kernels.mul_add, bounds);
    map.label = "MUL+" + label;
    map.absorbed = {product, &node};
    const ValueId inputs[] = {product->inputs[0], product->inputs[1], node.inputs[1 - side]};
    if (EmitElementwise(lowering, inputs, last.outputs[0], std::move(map))) return true;
  }
  BoundMap map = Bind(BinaryKernel(kernels, node.op->code), bounds);
  map.label = label;
  map.absorbed = {&node};
  return EmitElementwise(lowering, node.inputs, last.outputs[0], std::move(map));
}

bool EmitPower(Lowering& lowering, const StageNode& node) {
  constexpr float kMostFactors = 16;
  const Kernels& kernels = FloatMapKernelsAt(lowering.isa());
  const float exponent = ScalarOf(lowering, node.inputs[1]).value_or(0);
  if (exponent < 1 || exponent > kMostFactors || exponent != std::floor(exponent)) {
    return EmitElementwise(lowering, node.inputs, node.outputs[0], Bind(kernels.power, {}));
  }
  return EmitElementwise(lowering, std::span(node.inputs).first(1), node.outputs[0],
                         exponent == 2 ? Bind(kernels.square, {})
                                       : Bind(kernels.whole_power, static_cast<int32_t>(exponent)));
}

}  // namespace

Result<bool> LowerFloatMap(Lowering& lowering, const StageNode& node) {
  if (!IsElementwise(lowering.stage(), node) ||
      lowering.tensor(node.inputs[0]).type != DType::kFloat32) {
    return false;
  }
  const Kernels& kernels = FloatMapKernelsAt(lowering.isa());
  if (node.op->code == OpCode::kPow) return EmitPower(lowering, node);
  if (node.inputs.size() == 2) return EmitBinary(lowering, node, node);
  if (IsRectifier(node.op->code)) {
    const StageNode* producer = OpenProducer(lowering, node.inputs[0], node);
    if (producer != nullptr && EmitBinary(lowering, *producer, node)) return true;
  }
  return EmitElementwise(lowering, node.inputs, node.outputs[0], UnaryMap(kernels, node));
}

}  // namespace darter::cpu
