// Binary operators of quantized integers, and conversions to and from them.

#include "cpu/kernels/integer_map.h"

#include <cmath>

#include "cpu/layers/pointwise/divisor_check.h"
#include "cpu/layers/pointwise/map.h"
#include "cpu/layers/pointwise/operators.h"
#include "cpu/layers/rules.h"
#include "ops/elementwise/numbers.h"

namespace darter::cpu {
namespace {

using Kernels = IntegerMapKernels;

uint8_t FlipToSigned(DType type) { return type == DType::kUInt8 ? 0x80 : 0; }

double RealOf(Multiplier multiplier) {
  return std::ldexp(multiplier.mantissa, multiplier.exponent - 31);
}

// Empty where the margin would send too many sums to the exact kernel.
std::optional<ByteSum> Approximate(const ops::AddParams& params, int second_sign, uint8_t flip) {
  const double output = RealOf(params.output.multiplier);
  const ops::CommonScale scales[] = {params.first, params.second};
  double factors[2];
  double offset = params.output.zero_point - flip + 0.5;
  for (int i = 0; i < 2; ++i) {
    factors[i] = std::ldexp(RealOf(scales[i].multiplier) * output, scales[i].left_shift) *
                 (i == 1 ? second_sign : 1);
    offset -= factors[i] * (scales[i].zero_point - flip);
  }
  const double largest_sum = 257 * (std::abs(factors[0]) + std::abs(factors[1])) + 130;
  const int bits = 30 - std::ilogb(largest_sum);
  // The reference's three inner roundings are each worth at most one step of the common scale.
  // Ours, of the factors, the low product and the bias, are worth less than four units together.
  const double margin = std::ceil(std::ldexp(3 * output, bits)) + 4;
  if (margin > std::ldexp(1, bits - 11)) return {};

  ByteSum sum{.bias = static_cast<int32_t>(std::round(std::ldexp(offset, bits)) + margin),
              .fraction_bits = bits,
              .margin = static_cast<int32_t>(margin),
              .flip = flip,
              .exact_params = params};
  for (int i = 0; i < 2; ++i) {
    const int64_t fixed = std::llround(std::ldexp(factors[i], bits - 8 + 15));
    sum.high[i] = static_cast<int16_t>((fixed + (1 << 14)) >> 15);
    sum.low[i] = static_cast<int16_t>(fixed - (int64_t{sum.high[i]} << 15));
  }
  return sum;
}

BoundMap SumMap(const Kernels& kernels, const StageNode& node, DType type) {
  const auto& params = node.params<ops::AddParams>();
  const bool adds = node.op->code == OpCode::kAdd;
  const Map<ops::AddParams> exact = (adds ? kernels.add : kernels.sub)[type];
  if (type == DType::kInt16) return Bind(exact, params);
  std::optional<ByteSum> sum = Approximate(params, adds ? 1 : -1, FlipToSigned(type));
  if (!sum) return Bind(exact, params);
  sum->exact = exact;
  return Bind(kernels.byte_sum, *sum);
}

bool IsWordMultiplier(Multiplier multiplier) {
  return multiplier.exponent >= -16 && multiplier.exponent <= -1 &&
         (multiplier.mantissa & 0xFFFF) != 0;
}

BoundMap SquaresMap(const Kernels& kernels, const ops::AddParams& params, DType type) {
  const auto fits = [](Multiplier input) {
    return RealOf(input) == 0.5 || IsWordMultiplier(input);
  };
  const int32_t exponent = params.output.multiplier.exponent;
  const bool in_words = type == DType::kInt8 && fits(params.first.multiplier) &&
                        fits(params.second.multiplier) && exponent >= -31 && exponent <= -1;
  return Bind(in_words ? kernels.byte_squares : kernels.squared_difference[type], params);
}

BoundMap ProductMap(const Kernels& kernels, const ops::MulParams& params, DType type) {
  if (type == DType::kInt16 || !IsWordMultiplier(params.output.multiplier)) {
    return Bind(kernels.mul[type], params);
  }
  return Bind(kernels.byte_product,
              {.params = params, .flip = static_cast<uint8_t>(FlipToSigned(type) ^ 0x80)});
}

BoundMap BinaryMap(const Kernels& kernels, const StageNode& node, DType type) {
  switch (node.op->code) {
    case OpCode::kAdd:
    case OpCode::kSub:
      return SumMap(kernels, node, type);
    case OpCode::kSquaredDifference:
      return SquaresMap(kernels, node.params<ops::AddParams>(), type);
    case OpCode::kMul:
      return ProductMap(kernels, node.params<ops::MulParams>(), type);
    case OpCode::kDiv:
      return Bind(kernels.div[type], node.params<ops::MulParams>());
    case OpCode::kPrelu:
      return Bind(kernels.prelu[type], node.params<ops::PreluParams>());
    case OpCode::kMaximum:
    case OpCode::kMinimum:
      return Bind(kernels.extreme[type], node.op->code == OpCode::kMaximum);
    default:
      return {};
  }
}

BoundMap ConversionMap(const Kernels& kernels, const StageNode& node, const Tensor& input,
                       const Tensor& output) {
  switch (node.op->code) {
    case OpCode::kDequantize:
      if (output.type != DType::kFloat32) return {};
      return Bind(kernels.dequantize[input.type], ScaleOf(input));
    case OpCode::kCast:
      return output.type == DType::kFloat32 ? Bind(kernels.dequantize[input.type], {}) : BoundMap{};
    case OpCode::kQuantize:
      if (input.type == DType::kFloat32)
        return Bind(kernels.quantize[output.type], ScaleOf(output));
      if (input.type == DType::kFloat16) return {};
      if (input.type == DType::kInt32 && input.quantization.zero_point() != 0) return {};
      return Bind(kernels.requantize[input.type][output.type],
                  node.params<ops::RequantizeParams>());
    default:
      return {};
  }
}

}  // namespace

Result<bool> LowerIntegerMap(Lowering& lowering, const StageNode& node) {
  if (!IsElementwise(lowering.stage(), node)) return false;
  const Kernels& kernels = IntegerMapKernelsAt(lowering.isa());
  const Tensor& input = lowering.tensor(node.inputs[0]);
  const Tensor& output = lowering.tensor(node.outputs[0]);
  BoundMap map;
  if (node.inputs.size() == 1) {
    map = ConversionMap(kernels, node, input, output);
  } else if (ops::IsQuantized(output) && input.type == output.type &&
             lowering.tensor(node.inputs[1]).type == output.type) {
    map = BinaryMap(kernels, node, output.type);
    if (node.op->code == OpCode::kDiv) {
      EmitDivisorCheck(lowering, node, node.params<ops::MulParams>().second_zero_point);
    }
  }
  return EmitElementwise(lowering, node.inputs, node.outputs[0], std::move(map));
}

}  // namespace darter::cpu
