// Logical and bitwise operators, and shifts.

#include <algorithm>

#include "ops/elementwise/binary.h"

namespace darter::ops {
namespace {

using Integers = TypeList<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t>;

Status EvalXor(OpContext& node) {
  return MapBits(node, [](auto a, auto b) { return a ^ b; });
}

Status EvalBitwiseAnd(OpContext& node) {
  if (node.input(0).type == DType::kBool) return EvalAnd(node);
  return MapBits(node, [](auto a, auto b) { return a & b; });
}

// The count is clamped to the type's bits.
constexpr auto kShiftedRight = []<typename T>(T value, T count) {
  return value >> std::clamp<T>(count, 0, 8 * sizeof(T) - 1);
};

// A count that is negative or too large shifts every bit out.
Status EvalShiftLeft(OpContext& node) {
  return MapBits(node, []<typename Word>(Word value, Word count) {
    return count < 8 * sizeof(Word) ? Wrapping(value) << count : 0;
  });
}

constexpr TypeSet kBools = {DType::kBool};

}  // namespace

extern const Operator kLogicalAnd =
    BinaryOperator(OpCode::kLogicalAnd, kBools, PrepareBinary, EvalAnd);
extern const Operator kLogicalOr =
    BinaryOperator(OpCode::kLogicalOr, kBools, PrepareBinary, EvalOr);
extern const Operator kBitwiseXor =
    BinaryOperator(OpCode::kBitwiseXor, Integers::kSet, PrepareBinary, EvalXor);
extern const Operator kRightShift = BinaryOperator<Integers, kShiftedRight>(OpCode::kRightShift);
extern const Operator kStablehloAnd =
    BinaryOperator(OpCode::kStablehloAnd, Integers::kSet | kBools, PrepareBinary, EvalBitwiseAnd);
extern const Operator kStablehloShiftLeft =
    BinaryOperator(OpCode::kStablehloShiftLeft, Integers::kSet, PrepareBinary, EvalShiftLeft);

}  // namespace darter::ops
