// ADD, SUB, SQUARED_DIFFERENCE, MUL and DIV.

#include "ops/elementwise/arithmetic.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>

#include "ops/elementwise/binary.h"
#include "ops/elementwise/fixed_math.h"

namespace darter::ops {
namespace {

using Stored = TypeList<int8_t, uint8_t, int16_t>;
using AddTypes = TypeList<float, Float16, BFloat16, int16_t, int32_t, int64_t>;
using MulTypes = TypeList<float, Float16, BFloat16, int16_t, int32_t, int64_t, uint32_t>;
using DivTypes = TypeList<float, Float16, BFloat16, int16_t, int32_t>;
using SquaredDifferenceTypes = TypeList<float, Float16, BFloat16, int32_t>;

// 8-bit arithmetic is always quantized, and int16 when it has a scale.
bool ComputesQuantized(const OpContext& node) {
  return kByteTypes.contains(node.output(0).type) || IsQuantized(node.output(0));
}

template <typename Types, typename Function>
Status MapClamped(OpContext& node, Bounds<float> real, Function function) {
  return Types::Visit(node.input(0).type, [&]<typename T>(T) {
    using C = Computed<T>;
    const Bounds<C> bounds = {SaturatingCast<C>(real.low), SaturatingCast<C>(real.high)};
    MapBinary<T>(node, [=](C a, C b) { return bounds.Clamp(function(a, b)); });
  });
}

Status RequireSymmetricInputs(const OpContext& node) {
  RETURN_IF_ERROR(RequireSymmetricIfInt16(node.input(0), "the input"));
  return RequireSymmetricIfInt16(node.input(1), "the second input");
}

// Sets `first` and `second`, and returns the scale that they share.
double ShareScale(const OpContext& node, int left_shift, AddParams& params) {
  const Quantization& a = node.input(0).quantization;
  const Quantization& b = node.input(1).quantization;
  const double coarse = 2.0 * std::max(a.scale(), b.scale());
  params.first = {a.zero_point(), left_shift, Multiplier::From(a.scale() / coarse)};
  params.second = {b.zero_point(), left_shift, Multiplier::From(b.scale() / coarse)};
  return coarse / (1 << left_shift);
}

// When int16 scales are powers of two and one input has the output's, the other is just shifted.
void UseShiftsIfPossible(const OpContext& node, AddParams& params) {
  const std::optional<int> a = PowerOfTwoExponent(node.input(0).quantization.scale());
  const std::optional<int> b = PowerOfTwoExponent(node.input(1).quantization.scale());
  const std::optional<int> sum = PowerOfTwoExponent(node.output(0).quantization.scale());
  if (!a || !b || !sum || std::max(*a, *b) != *sum) return;
  const auto shift = [&](int exponent) {
    return Multiplier{std::numeric_limits<int32_t>::max(), std::max(exponent - *sum, -31)};
  };
  params.first = {.multiplier = shift(*a)};
  params.second = {.multiplier = shift(*b)};
  params.output.multiplier = shift(*sum);
}

template <typename Options>
Status PrepareAddOrSub(OpContext& node) {
  RETURN_IF_ERROR(PrepareBinary(node));
  const auto options = node.options<Options>();
  AddParams params;
  ASSIGN_OR_RETURN(params.real_bounds, FloatBounds(options.activation));
  if (ComputesQuantized(node)) {
    RETURN_IF_ERROR(RequireQuantizedOperands(node));
    RETURN_IF_ERROR(RequireSymmetricInputs(node));
    const Tensor& output = node.output(0);
    const bool wide = output.type == DType::kInt16;
    const double factor = ShareScale(node, wide ? 15 : 20, params) / output.quantization.scale();
    ASSIGN_OR_RETURN(params.output, Requantizer::For(output, factor, options.activation));
    if (wide && options.pot_scale_int16) UseShiftsIfPossible(node, params);
  }
  return node.SetParams(params);
}

Status PrepareSquaredDifference(OpContext& node) {
  RETURN_IF_ERROR(PrepareBinary(node));
  AddParams params;
  ASSIGN_OR_RETURN(params.real_bounds, FloatBounds(Activation::kNone));
  if (ComputesQuantized(node)) {
    RETURN_IF_ERROR(RequireQuantizedOperands(node));
    const Tensor& output = node.output(0);
    const double scale = ShareScale(node, 7, params);
    ASSIGN_OR_RETURN(params.output,
                     Requantizer::For(output, scale * scale / output.quantization.scale()));
  }
  return node.SetParams(params);
}

constexpr auto kDifferenceSquared = []<typename T>(T a, T b) {
  const T difference = kMinus(a, b);
  return kTimes(difference, difference);
};

template <typename Types, typename QuantizedTypes, auto kCombine>
Status EvalOnCommonScale(OpContext& node) {
  const auto& params = node.params<AddParams>();
  if (!ComputesQuantized(node)) return MapClamped<Types>(node, params.real_bounds, kCombine);
  return MapBinaryOf<QuantizedTypes>(node, [params](int32_t a, int32_t b) {
    return params.output(kCombine(params.first(a), params.second(b)));
  });
}

// The size of a result's steps in those of the output, from the scales of the three operands.
// Where it is computed in float, that rounding is part of the result.
using Factor = double (*)(float first, float second, float output);

double ProductFactor(float first, float second, float output) { return first * second / output; }

template <typename Real>
double QuotientFactor(float first, float second, float output) {
  return first / (Real{second} * output);
}

Result<MulParams> MulParamsFor(const OpContext& node, Activation activation, Factor factor_of) {
  MulParams params = {.first_zero_point = node.input(0).quantization.zero_point(),
                      .second_zero_point = node.input(1).quantization.zero_point()};
  ASSIGN_OR_RETURN(params.real_bounds, FloatBounds(activation));
  if (ComputesQuantized(node)) {
    RETURN_IF_ERROR(RequireQuantizedOperands(node));
    const double factor =
        factor_of(node.input(0).quantization.scale(), node.input(1).quantization.scale(),
                  node.output(0).quantization.scale());
    ASSIGN_OR_RETURN(params.output, Requantizer::For(node.output(0), factor, activation));
  }
  return params;
}

bool NarrowsToBytes(const OpContext& node) {
  return node.input(0).type == DType::kInt16 && node.input(1).type == DType::kInt16 &&
         kByteTypes.contains(node.output(0).type);
}

Status PrepareMul(OpContext& node) {
  RETURN_IF_ERROR(NarrowsToBytes(node) ? SetBroadcastShape(node) : PrepareBinary(node));
  const Activation activation = node.options<MulOptions>().activation;
  REQUIRE(node.input(0).type != DType::kComplex64 || activation == Activation::kNone,
          "a product of complex numbers cannot have a fused activation");
  RETURN_IF_ERROR(RequireSymmetricInputs(node));
  ASSIGN_OR_RETURN(MulParams params, MulParamsFor(node, activation, ProductFactor));
  const Multiplier factor = params.output.multiplier;
  if (NarrowsToBytes(node) && PowerOfTwoExponent(std::ldexp(static_cast<float>(factor.mantissa),
                                                            factor.exponent - 31)) == -23) {
    // Q0.15 times Q0.15 is rounded to Q0.15, and only then to Q0.7.
    params.output.multiplier = {.mantissa = 1 << 16, .exponent = -8};
  }
  return node.SetParams(params);
}

Status EvalMul(OpContext& node) {
  const auto& params = node.params<MulParams>();
  if (node.input(0).type == DType::kComplex64) {
    MapBinary<Complex<float>>(node, [](Complex<float> a, Complex<float> b) {
      return Complex<float>{a.real * b.real - a.imaginary * b.imaginary,
                            a.real * b.imaginary + a.imaginary * b.real};
    });
    return {};
  }
  if (!ComputesQuantized(node)) return MapClamped<MulTypes>(node, params.real_bounds, kTimes);
  const auto multiply = [params](int32_t a, int32_t b) {
    return params.output((a - params.first_zero_point) * (b - params.second_zero_point));
  };
  if (!NarrowsToBytes(node)) return MapBinaryOf<Stored>(node, multiply);
  MapBinary<int16_t, int16_t, uint8_t>(node, multiply);
  return {};
}

Status PrepareDiv(OpContext& node) {
  RETURN_IF_ERROR(PrepareBinary(node));
  const Factor factor =
      node.input(0).type == DType::kUInt8 ? QuotientFactor<float> : QuotientFactor<double>;
  ASSIGN_OR_RETURN(const MulParams params,
                   MulParamsFor(node, node.options<DivOptions>().activation, factor));
  return node.SetParams(params);
}

// Multiplies by the divisor's reciprocal, with the dividend shifted up as far as it goes.
int32_t QuantizedQuotient(int32_t dividend, int32_t divisor, const Requantizer& output) {
  if (divisor < 0) {
    dividend = -dividend;
    divisor = -divisor;
  }
  const Multiplier reciprocal = Reciprocal(divisor);
  const int headroom =
      std::countl_zero(static_cast<uint32_t>(dividend < 0 ? ~dividend : dividend)) - 1;
  const int exponent = output.multiplier.exponent + reciprocal.exponent - headroom;
  return output.Store(Rescale(MulQ31(dividend << headroom, reciprocal.mantissa),
                              {output.multiplier.mantissa, std::max(exponent, -62)}));
}

Status EvalDiv(OpContext& node) {
  const auto& params = node.params<MulParams>();
  if (ComputesQuantized(node)) {
    RETURN_IF_ERROR(RequireNonZeroDivisor(node, params.second_zero_point));
    return MapBinaryOf<Stored>(node, [&params](int32_t a, int32_t b) {
      return QuantizedQuotient(a - params.first_zero_point, b - params.second_zero_point,
                               params.output);
    });
  }
  if (!kRealTypes.contains(node.input(0).type)) RETURN_IF_ERROR(RequireNonZeroDivisor(node, 0));
  return MapClamped<DivTypes>(node, params.real_bounds, []<typename T>(T a, T b) {
    if constexpr (std::is_integral_v<T>) {
      // The lowest integer over -1 saturates instead of trapping.
      if (b == -1) return SaturateTo<T>(-int64_t{a});
    }
    return static_cast<T>(a / b);
  });
}

}  // namespace

extern const Operator kAdd =
    BinaryOperator(OpCode::kAdd, AddTypes::kSet | kByteTypes, PrepareAddOrSub<AddOptions>,
                   EvalOnCommonScale<AddTypes, Stored, kPlus>);
extern const Operator kSub =
    BinaryOperator(OpCode::kSub, AddTypes::kSet | kByteTypes, PrepareAddOrSub<SubOptions>,
                   EvalOnCommonScale<AddTypes, Stored, kMinus>);
extern const Operator kSquaredDifference =
    BinaryOperator(OpCode::kSquaredDifference, SquaredDifferenceTypes::kSet | TypeSet{DType::kInt8},
                   PrepareSquaredDifference,
                   EvalOnCommonScale<SquaredDifferenceTypes, TypeList<int8_t>, kDifferenceSquared>);
extern const Operator kMul = BinaryOperator(
    OpCode::kMul, MulTypes::kSet | kByteTypes | TypeSet{DType::kComplex64}, PrepareMul, EvalMul);
extern const Operator kDiv =
    BinaryOperator(OpCode::kDiv, DivTypes::kSet | kByteTypes, PrepareDiv, EvalDiv);

}  // namespace darter::ops
