#include "ops/linear/arithmetic.h"

#include <cmath>

#include "ops/elementwise/requantizer.h"
#include "ops/operands.h"

namespace darter::ops {
namespace {

constexpr TypeSet kSignedWeights = {DType::kInt8, DType::kInt4, DType::kInt2};

bool CanMultiply(DType input, DType weights) {
  if (input == weights) return true;
  if (input == DType::kFloat32 && weights == DType::kUInt8) return true;
  return input != DType::kUInt8 && input != DType::kFloat16 && kSignedWeights.contains(weights);
}

Result<Arithmetic> PrepareFloat(const LinearOperands& operands, const ArithmeticOptions& options) {
  const DType type = operands.input.type;
  RETURN_IF_ERROR(RequireType(operands.output, type, "the output"));
  if (operands.bias != nullptr && operands.bias->type != type) {
    RETURN_IF_ERROR(RequireType(*operands.bias, DType::kFloat32, "the bias"));
  }
  Arithmetic arithmetic{.scheme = type == DType::kFloat16 ? Scheme::kFloat16 : Scheme::kFloat};
  ASSIGN_OR_RETURN(arithmetic.float_bounds, FloatBounds(options.activation));
  if (operands.weights.type == type) return arithmetic;
  RETURN_IF_ERROR(RequireWeightScales(operands.weights, options.channel_axis));
  arithmetic.scheme = Scheme::kDynamicRange;
  arithmetic.asymmetric_input = options.asymmetric_input;
  return arithmetic;
}

Result<int32_t> WeightsZeroPoint(const Tensor& weights) {
  const bool may_be_offset = BitsOf(weights.type) == 8 && !weights.quantization.per_channel();
  const Bounds<int32_t> allowed = may_be_offset ? StoredRange(weights.type) : Bounds<int32_t>{};
  for (const int64_t zero_point : weights.quantization.zero_points) {
    REQUIRE(allowed.Clamp(zero_point) == zero_point,
            "the zero point of the weights is {}, but must be from {} to {}", zero_point,
            allowed.low, allowed.high);
  }
  return weights.quantization.zero_point();
}

Result<Scheme> IntegerScheme(const LinearOperands& operands, DType sum_type) {
  const Tensor* bias = operands.bias;
  const bool wide_input = operands.input.type == DType::kInt16;
  if (wide_input && (bias != nullptr ? bias->type == DType::kInt64 : sum_type != DType::kInt32)) {
    return Scheme::kWideInteger;
  }
  if (bias != nullptr) RETURN_IF_ERROR(RequireType(*bias, DType::kInt32, "the bias"));
  return Scheme::kInteger;
}

Result<Arithmetic> PrepareInteger(OpContext& node, const LinearOperands& operands,
                                  const ArithmeticOptions& options) {
  const auto& [input, weights, bias, output] = operands;
  REQUIRE(output.type == input.type || output.type == DType::kInt16,
          "the output must be {} like the input, not {}", input.type, output.type);
  RETURN_IF_ERROR(RequirePerTensorQuantization(input, "the input"));
  RETURN_IF_ERROR(RequireSymmetricIfInt16(input, "the input"));
  RETURN_IF_ERROR(RequireWeightScales(weights, options.channel_axis));
  Arithmetic arithmetic{.input_zero_point = input.quantization.zero_point(),
                        .output_zero_point = output.quantization.zero_point()};
  ASSIGN_OR_RETURN(arithmetic.scheme, IntegerScheme(operands, options.sum_type));
  ASSIGN_OR_RETURN(arithmetic.weights_zero_point, WeightsZeroPoint(weights));
  ASSIGN_OR_RETURN(arithmetic.bounds, QuantizedBounds(options.activation, output));

  const std::span<const float> scales = weights.quantization.scales;
  const bool float_product =
      scales.size() == 1 && (options.float_scale_product || input.type == DType::kUInt8);
  ASSIGN_OR_RETURN(const std::span<Multiplier> multipliers,
                   node.NewArray<Multiplier>(scales.size()));
  const float input_scale = input.quantization.scale();
  for (size_t i = 0; i < scales.size(); ++i) {
    const double product =
        float_product ? double{input_scale * scales[i]} : double{input_scale} * scales[i];
    multipliers[i] = Multiplier::From(product / output.quantization.scale());
  }
  arithmetic.multipliers = multipliers;
  return arithmetic;
}

}  // namespace

Result<Arithmetic> PrepareArithmetic(OpContext& node, const LinearOperands& operands,
                                     const ArithmeticOptions& options) {
  const auto& [input, weights, bias, output] = operands;
  REQUIRE(CanMultiply(input.type, weights.type), "a {} input cannot have {} weights", input.type,
          weights.type);
  RETURN_IF_ERROR(RequireBiasPerChannel(bias, weights.dim(options.channel_axis)));
  const bool is_float = input.type == DType::kFloat32 || input.type == DType::kFloat16;
  return is_float ? PrepareFloat(operands, options) : PrepareInteger(node, operands, options);
}

Status RequireBiasPerChannel(const Tensor* bias, int32_t channels) {
  REQUIRE(bias == nullptr || bias->elements() == channels,
          "the bias has shape {}, but the weights have {} output channels", bias->shape, channels);
  return {};
}

Status RequireWeightScales(const Tensor& weights, int channel_axis) {
  const Quantization& quantization = weights.quantization;
  REQUIRE(quantization.blocks == nullptr, "the weights cannot have scales per block");
  REQUIRE(!quantization.empty(), "the weights are {} and need a scale", weights.type);
  REQUIRE(
      !quantization.per_channel() || (quantization.axis == channel_axis &&
                                      std::ssize(quantization.scales) == weights.dim(channel_axis)),
      "weights {} need one scale, or one per slice of axis {}, not {} along axis {}", weights.shape,
      channel_axis, quantization.scales.size(), quantization.axis);
  for (const float scale : quantization.scales) {
    REQUIRE(std::isfinite(scale) && scale >= 0,
            "a scale of the weights is {}, but must be finite and not negative", scale);
  }
  return {};
}

}  // namespace darter::ops
