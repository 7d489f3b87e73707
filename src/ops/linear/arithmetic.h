#pragma once

// How the operators that multiply an input by weights get from sums of products to outputs.

#include <cstdint>
#include <span>

#include "base/fixed_point.h"
#include "darter/operator.h"
#include "ops/activation.h"
#include "ops/param_span.h"

namespace darter::ops {

enum class Scheme : uint8_t {
  kFloat,
  kFloat16,  // The input, weights and output are float16, and sums are float32.
  // Float input and output around integer weights. Each sample of the input (an image, or a row of
  // a matrix) is quantized as the operator runs; see dynamic_range.h.
  kDynamicRange,
  kInteger,      // Sums of 8-bit inputs wrap at 32 bits. Scaled by Rescale.
  kWideInteger,  // 16-bit input and 64-bit sums. Scaled by RescaleWide.
  kRawInteger,   // The int32 output is the sum of products of stored values.
};

struct Arithmetic {
  Scheme scheme = Scheme::kFloat;

  // For float outputs.
  Bounds<float> float_bounds{};
  bool asymmetric_input = false;  // kDynamicRange only.

  // For integer outputs: clamp(rescale(sum of centred products + bias) + output_zero_point).
  int32_t input_zero_point = 0;
  int32_t weights_zero_point = 0;
  int32_t output_zero_point = 0;
  Bounds<int32_t> bounds{};
  ParamSpan<const Multiplier> multipliers{};  // One, or one per output channel.

  Multiplier multiplier(int64_t channel) const {
    return multipliers[multipliers.size() > 1 ? channel : 0];
  }
};

// Weights are floats, or integers of 2 to 16 bits. Dynamic-range weights are symmetric, and signed
// even if their type says uint8. The bias is float32 or int32, except that it may be float16 under
// kFloat16 and is int64 under kWideInteger.
struct LinearOperands {
  const Tensor& input;
  const Tensor& weights;
  const Tensor* bias;
  Tensor& output;

  // For the usual order: input, weights, optional bias.
  static LinearOperands Of(const OpContext& node) {
    return {node.input(0), node.input(1), node.optional_input(2), node.output(0)};
  }
};

struct ArithmeticOptions {
  int channel_axis = 0;  // The axis of the weights that runs over output channels.
  Activation activation = Activation::kNone;
  DType sum_type = DType::kFloat32;  // kInt32 asks for 32-bit rounding of a 16-bit input.
  bool asymmetric_input = false;
  // Whether a single weight scale is multiplied by the input scale in float32, as in matrix
  // products, and not in float64, as in signed convolutions. The last bits of results depend on it.
  bool float_scale_product = false;
};

inline constexpr TypeSet kLinearInputTypes = {DType::kFloat32, DType::kFloat16, DType::kInt8,
                                              DType::kUInt8, DType::kInt16};

// Checks the types and quantization of all operands, and the size of the bias.
Result<Arithmetic> PrepareArithmetic(OpContext& node, const LinearOperands& operands,
                                     const ArithmeticOptions& options);

Status RequireBiasPerChannel(const Tensor* bias, int32_t channels);

// One finite scale that is not negative, or one for each slice of `channel_axis`.
Status RequireWeightScales(const Tensor& weights, int channel_axis);

}  // namespace darter::ops
