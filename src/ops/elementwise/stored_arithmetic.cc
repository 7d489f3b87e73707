// MAXIMUM, MINIMUM and the StableHLO arithmetic, which take values as they are stored, whatever
// their scales. On bools each is LOGICAL_OR or LOGICAL_AND.

#include "ops/elementwise/binary.h"

namespace darter::ops {
namespace {

using Reals = TypeList<float, Float16, BFloat16, double>;
using Numbers = TypeList<float, Float16, BFloat16, double, int8_t, int16_t, int32_t, int64_t,
                         uint8_t, uint16_t, uint32_t, uint64_t>;

template <auto kFunction, auto kOnBools>
Status EvalWrapping(OpContext& node) {
  const DType type = node.input(0).type;
  if (type == DType::kBool) return kOnBools(node);
  return Reals::kSet.contains(type) ? MapBinaryOf<Reals>(node, kFunction)
                                    : MapBits(node, kFunction);
}

template <auto kFunction, auto kOnBools>
Status EvalOrdered(OpContext& node) {
  return node.input(0).type == DType::kBool ? kOnBools(node)
                                            : MapBinaryOf<Numbers>(node, kFunction);
}

constexpr Operator OnStoredValues(OpCode code, Status (*eval)(OpContext&)) {
  return BinaryOperator(code, Numbers::kSet | TypeSet{DType::kBool}, PrepareBinary, eval);
}

}  // namespace

extern const Operator kMaximum = OnStoredValues(OpCode::kMaximum, EvalOrdered<kLarger, EvalOr>);
extern const Operator kMinimum = OnStoredValues(OpCode::kMinimum, EvalOrdered<kSmaller, EvalAnd>);
extern const Operator kStablehloMaximum =
    OnStoredValues(OpCode::kStablehloMaximum, EvalOrdered<kLarger, EvalOr>);
extern const Operator kStablehloMinimum =
    OnStoredValues(OpCode::kStablehloMinimum, EvalOrdered<kSmaller, EvalAnd>);
extern const Operator kStablehloAdd =
    OnStoredValues(OpCode::kStablehloAdd, EvalWrapping<kPlus, EvalOr>);
extern const Operator kStablehloMultiply =
    OnStoredValues(OpCode::kStablehloMultiply, EvalWrapping<kTimes, EvalAnd>);

}  // namespace darter::ops
