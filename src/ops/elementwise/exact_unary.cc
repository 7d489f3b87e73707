// The unary operators without a quantized form: FLOOR, CEIL, ROUND, SQUARE, SIGN and LOGICAL_NOT.

#include <cmath>

#include "ops/elementwise/unary.h"

namespace darter::ops {
namespace {

using Reals = TypeList<float, Float16, BFloat16>;
using SignTypes = TypeList<float, Float16, BFloat16, double, int32_t>;

constexpr auto kRoundDown = [](float x) { return std::floor(x); };
constexpr auto kRoundUp = [](float x) { return std::ceil(x); };
constexpr auto kRoundToEven = [](float x) { return std::nearbyint(x); };
constexpr auto kSquared = [](float x) { return x * x; };
constexpr auto kSignum = []<typename T>(T x) {
  return IsNan(x) ? x : static_cast<T>(int{x > 0} - int{x < 0});
};

template <typename Types, auto kFunction>
constexpr Operator Mapping(OpCode code) {
  return UnaryOperator(code, Types::kSet, PrepareUnary,
                       [](OpContext& node) { return MapUnaryOf<Types>(node, kFunction); });
}

Status EvalNot(OpContext& node) {
  MapUnary<uint8_t>(node, [](uint8_t x) { return x == 0; });
  return {};
}

}  // namespace

extern const Operator kFloor = Mapping<Reals, kRoundDown>(OpCode::kFloor);
extern const Operator kCeil = Mapping<Reals, kRoundUp>(OpCode::kCeil);
extern const Operator kRound = Mapping<Reals, kRoundToEven>(OpCode::kRound);
extern const Operator kSquare = Mapping<Reals, kSquared>(OpCode::kSquare);
extern const Operator kSign = Mapping<SignTypes, kSignum>(OpCode::kSign);
extern const Operator kLogicalNot =
    UnaryOperator(OpCode::kLogicalNot, {DType::kBool}, PrepareUnary, EvalNot);

}  // namespace darter::ops
