// The piecewise linear operators: RELU and its bounded forms, LEAKY_RELU, ABS and NEG.

#include <cmath>

#include "ops/elementwise/unary.h"

namespace darter::ops {
namespace {

// A line through zero on either side, applied to the distance from zero times a sign.
struct Slopes {
  int32_t zero_point = 0;
  int32_t sign_above = 1;
  int32_t sign_below = 1;
  Requantizer above{};
  Requantizer below{};

  int32_t operator()(int32_t stored) const {
    const int32_t x = stored - zero_point;
    return x >= 0 ? above(sign_above * x) : below(sign_below * x);
  }
};

struct Line {
  int32_t sign_above = 1;
  int32_t sign_below = 1;
  float slope_below = 1;
  Bounds<float> bounds = {-INFINITY, INFINITY};
};

Status SetSlopes(OpContext& node, const Line& line) {
  RETURN_IF_ERROR(RequireQuantizedOperands(node));
  const Tensor& output = node.output(0);
  const float from = node.input(0).quantization.scale();
  const float to = output.quantization.scale();
  Slopes slopes = {node.input(0).quantization.zero_point(), line.sign_above, line.sign_below};
  ASSIGN_OR_RETURN(slopes.above, Requantizer::For(output, from / to));
  ASSIGN_OR_RETURN(slopes.below, Requantizer::For(output, from * line.slope_below / to));
  const auto store = [&](float real) {
    return StoreRounded(real / to, output.quantization.zero_point(), StoredRange(output.type));
  };
  slopes.above.bounds = slopes.below.bounds = {store(line.bounds.low), store(line.bounds.high)};
  return SetRule(node, slopes);
}

constexpr Bounds<float> kPositive = {0, INFINITY};
constexpr Bounds<float> kUpToSix = {0, 6};
constexpr Bounds<float> kUpToOne = {0, 1};
constexpr Bounds<float> kAroundZero = {-1, 1};

template <const Bounds<float>& kBounds>
Status PrepareClamp(OpContext& node) {
  RETURN_IF_ERROR(PrepareUnary(node));
  return IsReal(node) ? node.SetParams(kBounds) : SetSlopes(node, {.bounds = kBounds});
}

Status EvalClamp(OpContext& node) {
  if (!IsReal(node)) return EvalRule<Slopes>(node);
  return MapReals(node,
                  [bounds = node.params<Bounds<float>>()](float x) { return bounds.Clamp(x); });
}

Status PrepareLeakyRelu(OpContext& node) {
  RETURN_IF_ERROR(PrepareUnary(node));
  if (IsReal(node)) return {};
  const float alpha = node.options<LeakyReluOptions>().alpha;
  REQUIRE(std::isfinite(alpha), "alpha must be finite, not {}", alpha);
  return SetSlopes(node, {.slope_below = alpha});
}

Status EvalLeakyRelu(OpContext& node) {
  if (!IsReal(node)) return EvalRule<Slopes>(node);
  const float alpha = node.options<LeakyReluOptions>().alpha;
  return MapReals(node, [alpha](float x) { return x > 0 ? x : x * alpha; });
}

using Signed = TypeList<float, Float16, BFloat16, int8_t, int16_t, int32_t, int64_t>;

template <int kSignAbove>
Status PrepareAbsOrNeg(OpContext& node) {
  RETURN_IF_ERROR(PrepareUnary(node));
  if (!IsQuantized(node.input(0))) return {};
  return SetSlopes(node, {.sign_above = kSignAbove, .sign_below = -1});
}

constexpr auto kMagnitude = []<typename T>(T x) {
  if constexpr (std::is_integral_v<T>) {
    return x < 0 ? kNegative(x) : x;
  } else {
    return std::abs(x);
  }
};

template <auto kFunction>
Status EvalAbsOrNeg(OpContext& node) {
  return IsQuantized(node.input(0)) ? EvalRule<Slopes>(node) : MapUnaryOf<Signed>(node, kFunction);
}

constexpr TypeSet kTypes = kRealTypes | kQuantizedTypes;

}  // namespace

extern const Operator kRelu =
    UnaryOperator(OpCode::kRelu, kTypes, PrepareClamp<kPositive>, EvalClamp);
extern const Operator kRelu6 =
    UnaryOperator(OpCode::kRelu6, kTypes, PrepareClamp<kUpToSix>, EvalClamp);
extern const Operator kRelu0To1 =
    UnaryOperator(OpCode::kRelu0To1, kTypes, PrepareClamp<kUpToOne>, EvalClamp);
extern const Operator kReluN1To1 =
    UnaryOperator(OpCode::kReluN1To1, kTypes, PrepareClamp<kAroundZero>, EvalClamp);
extern const Operator kLeakyRelu =
    UnaryOperator(OpCode::kLeakyRelu, kTypes, PrepareLeakyRelu, EvalLeakyRelu);
extern const Operator kAbs =
    UnaryOperator(OpCode::kAbs, Signed::kSet, PrepareAbsOrNeg<1>, EvalAbsOrNeg<kMagnitude>);
extern const Operator kNeg =
    UnaryOperator(OpCode::kNeg, Signed::kSet, PrepareAbsOrNeg<-1>, EvalAbsOrNeg<kNegative>);

}  // namespace darter::ops
