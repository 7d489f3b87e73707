// Smooth functions whose quantized forms are sampled: ELU, GELU, EXP, LOG, SIN and COS.

#include <cmath>
#include <numbers>

#include "ops/elementwise/unary.h"

namespace darter::ops {
namespace {

template <typename Libm>
float Elu(float x) {
  return x < 0 ? static_cast<float>(std::expm1(Libm{x})) : x;
}

constexpr double kSqrtHalf = std::numbers::sqrt2 / 2;

template <typename Libm>
float Gelu(float x) {
  return 0.5F * x * static_cast<float>(std::erfc(Libm{x * static_cast<float>(-kSqrtHalf)}));
}

template <typename Libm>
float ApproximateGelu(float x) {
  constexpr auto kSlope = static_cast<float>(std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
  const float argument = kSlope * (x + 0.044715F * x * x * x);
  return 0.5F * x * (1 + static_cast<float>(std::tanh(Libm{argument})));
}

Status PrepareGelu(OpContext& node) {
  const bool approximate = node.options<GeluOptions>().approximate;
  return PrepareCurve(node, approximate ? ApproximateGelu<double> : Gelu<double>);
}

Status EvalGelu(OpContext& node) {
  return node.options<GeluOptions>().approximate ? EvalCurve<ApproximateGelu<float>>(node)
                                                 : EvalCurve<Gelu<float>>(node);
}

template <typename Libm>
float Exp(float x) {
  return static_cast<float>(std::exp(Libm{x}));
}

template <typename Libm>
float Log(float x) {
  return static_cast<float>(std::log(Libm{x}));
}

// Outside its domain, a quantized logarithm is the lowest value of the output.
Status PrepareLog(OpContext& node) {
  if (node.input(0).type != DType::kInt16) {
    return PrepareCurve(node, [](float x) { return x > 0 ? Log<double>(x) : -INFINITY; });
  }
  RETURN_IF_ERROR(PrepareUnary(node));
  RETURN_IF_ERROR(RequireQuantizedOperands(node));
  const float lowest = INT16_MIN * node.output(0).quantization.scale();
  return SetInt16Curve(node, [lowest](float x) { return x > 0 ? Log<double>(x) : lowest; });
}

float Sin(float x) { return std::sin(x); }
float Cos(float x) { return std::cos(x); }

constexpr TypeSet kTypes = kRealTypes | TypeSet{DType::kInt8, DType::kInt16};

}  // namespace

extern const Operator kElu =
    UnaryOperator(OpCode::kElu, kTypes, PrepareCurve<Elu<double>>, EvalCurve<Elu<float>>);
extern const Operator kGelu =
    UnaryOperator(OpCode::kGelu, kRealTypes | kQuantizedTypes, PrepareGelu, EvalGelu);
extern const Operator kExp =
    UnaryOperator(OpCode::kExp, kTypes, PrepareCurve<Exp<double>>, EvalCurve<Exp<float>>);
extern const Operator kLog = UnaryOperator(OpCode::kLog, kTypes, PrepareLog, EvalCurve<Log<float>>);
extern const Operator kSin = UnaryOperator(OpCode::kSin, kRealTypes, PrepareUnary, EvalCurve<Sin>);
extern const Operator kCos = UnaryOperator(OpCode::kCos, kRealTypes, PrepareUnary, EvalCurve<Cos>);

}  // namespace darter::ops
