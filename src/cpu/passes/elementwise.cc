#include "cpu/passes/elementwise.h"

#include <algorithm>
#include <array>

namespace darter::cpu {

bool IsElementwise(const Stage& stage, const StageNode& node) {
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
    const Tensor& tensor = stage.tensor(id);
    return BitsOf(tensor.type) >= 8 && !tensor.quantization.per_channel() &&
           tensor.quantization.blocks == nullptr;
  };
  return std::ranges::find(kCodes, node.op->code) != kCodes.end() &&
         std::ranges::all_of(node.inputs, plain) && plain(node.outputs[0]);
}

}  // namespace darter::cpu
