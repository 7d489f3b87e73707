// SQRT and RSQRT. Their quantized forms refuse a negative input, having no NaN to give.

#include <algorithm>
#include <cmath>

#include "ops/elementwise/fixed_math.h"
#include "ops/elementwise/unary.h"

namespace darter::ops {
namespace {

using Stored = TypeList<int8_t, int16_t>;

Status RequireNonNegative(const Tensor& input) {
  const int32_t zero_point = input.quantization.zero_point();
  return Stored::Visit(input.type, [&]<typename T>(T) -> Status {
    const std::span<const T> values = input.flat<T>();
    for (size_t i = 0; i < values.size(); ++i) {
      REQUIRE(values[i] >= zero_point,
              "element {} of the input is negative, and has no quantized square root", i);
    }
    return {};
  });
}

float Sqrt(float x) { return std::sqrt(x); }
float Rsqrt(float x) { return 1 / std::sqrt(x); }

// It truncates to a step of the output.
struct SqrtRule {
  float input_scale = 0;
  int32_t input_zero_point = 0;
  float output_scale = 0;
  Requantizer output{};

  int32_t operator()(int32_t stored) const {
    const float x = input_scale * static_cast<float>(std::max(stored - input_zero_point, 0));
    return output.Store(SaturatingCast<int32_t>(Sqrt(x) / output_scale));
  }
};

Status PrepareSqrt(OpContext& node) {
  RETURN_IF_ERROR(PrepareUnary(node));
  if (IsReal(node)) return {};
  RETURN_IF_ERROR(RequireQuantizedOperands(node));
  const Quantization& from = node.input(0).quantization;
  SqrtRule rule = {from.scale(), from.zero_point(), node.output(0).quantization.scale()};
  ASSIGN_OR_RETURN(rule.output, Requantizer::For(node.output(0), 1));
  return SetRule(node, rule);
}

// Zero gives the highest value of the output.
Status PrepareRsqrt(OpContext& node) {
  RETURN_IF_ERROR(PrepareUnary(node));
  if (IsReal(node)) return {};
  RETURN_IF_ERROR(RequireQuantizedOperands(node));
  const Quantization& from = node.input(0).quantization;
  const float to = node.output(0).quantization.scale();
  if (node.input(0).type == DType::kInt16) {
    return SetInt16Curve(node, [to](float x) { return x > 0 ? Rsqrt(x) : INT16_MAX * to; });
  }
  constexpr int kFractionBits = 20;
  ASSIGN_OR_RETURN(Requantizer output,
                   Requantizer::For(node.output(0), 1.0 / (Sqrt(from.scale()) * to)));
  output.multiplier.exponent -= kFractionBits;
  return SetByteRule(node, [&](int32_t stored) {
    if (stored <= from.zero_point()) return output.bounds.high;
    Multiplier root = InverseSqrt(stored - from.zero_point());
    root.exponent += kFractionBits;
    return output(Rescale(1, root));
  });
}

template <Curve kCurve, typename Rule>
Status Eval(OpContext& node) {
  if (IsReal(node)) return EvalCurve<kCurve>(node);
  RETURN_IF_ERROR(RequireNonNegative(node.input(0)));
  return EvalRule<Rule>(node);
}

}  // namespace

extern const Operator kSqrt =
    UnaryOperator(OpCode::kSqrt, kRealTypes | Stored::kSet, PrepareSqrt, Eval<Sqrt, SqrtRule>);
extern const Operator kRsqrt =
    UnaryOperator(OpCode::kRsqrt, kRealTypes | Stored::kSet, PrepareRsqrt, Eval<Rsqrt, Int16Table>);

}  // namespace darter::ops
