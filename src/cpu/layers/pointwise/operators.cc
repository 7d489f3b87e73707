#include "cpu/layers/pointwise/operators.h"

#include <algorithm>
#include <array>

#include "ops/elementwise/arithmetic.h"

namespace darter::cpu {

bool IsElementwise(const Lowering& lowering, const StageNode& node) {
  using enum OpCode;
  constexpr std::array kCodes = {
      kAbs,        kAdd,      kAtan2,     kCast,    kCeil,         kComplexAbs, kCos,
      kDequantize, kDiv,      kElu,       kEqual,   kExp,          kFakeQuant,  kFloor,
      kFloorDiv,   kFloorMod, kGelu,      kGreater, kGreaterEqual, kHardSwish,  kImag,
      kLeakyRelu,  kLess,     kLessEqual, kLog,     kLogicalAnd,   kLogicalNot, kLogicalOr,
      kLogistic,   kMaximum,  kMinimum,   kMul,     kNeg,          kNotEqual,   kPow,
      kPrelu,      kQuantize, kReal,      kRelu,    kRelu0To1,     kRelu6,      kReluN1To1,
      kRound,      kRsqrt,    kSign,      kSin,     kSqrt,         kSquare,     kSquaredDifference,
      kSub,        kTanh};
  const auto plain = [&](ValueId id) {
    const Tensor& tensor = lowering.tensor(id);
    return BitsOf(tensor.type) >= 8 && !tensor.quantization.per_channel();
  };
  return std::ranges::find(kCodes, node.op->code) != kCodes.end() &&
         std::ranges::all_of(node.inputs, plain) && plain(node.outputs[0]);
}

ops::Bounds<float> ActivationOf(const StageNode& node) {
  switch (node.op->code) {
    case OpCode::kAdd:
    case OpCode::kSub:
      return node.params<ops::AddParams>().real_bounds;
    case OpCode::kMul:
    case OpCode::kDiv:
      return node.params<ops::MulParams>().real_bounds;
    default:
      return kUnbounded;
  }
}

std::optional<float> ScalarOf(const Lowering& lowering, ValueId id) {
  const Tensor* constant = lowering.Constant(id);
  if (constant == nullptr || constant->type != DType::kFloat32 || constant->elements() != 1) {
    return {};
  }
  return constant->flat<float>()[0];
}

}  // namespace darter::cpu
