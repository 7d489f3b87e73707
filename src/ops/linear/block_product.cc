#include "ops/linear/block_product.h"

#include <algorithm>
#include <cmath>

#include "ops/elementwise/requantizer.h"
#include "ops/linear/dynamic_range.h"
#include "ops/operands.h"
#include "ops/scaled_runs.h"

namespace darter::ops {
namespace {

using Layout = FullyConnectedParams::Layout;

Status CheckQuantSpec(const Tensor& input, const Tensor& weights) {
  RETURN_IF_ERROR(RequireType(input, DType::kFloat32, "the input of a quant_spec"));
  RETURN_IF_ERROR(RequireType(weights, DType::kInt2, "the weights of a quant_spec"));
  REQUIRE(weights.dim(1) % QuantSpec::kBlock == 0,
          "the rows of weights {} must be whole blocks of {} for a quant_spec", weights.shape,
          QuantSpec::kBlock);
  REQUIRE(std::ranges::all_of(weights.quantization.zero_points, [](int64_t z) { return z == 0; }),
          "the weights of a quant_spec must have zero points of 0");
  return {};
}

Result<Arithmetic> PrepareIntegers(const LinearOperands& operands, Activation activation) {
  const auto& [input, weights, bias, output] = operands;
  RETURN_IF_ERROR(RequirePerTensorQuantization(input, "the input"));
  if (bias != nullptr) {
    RETURN_IF_ERROR(RequireType(*bias, DType::kInt32, "the bias"));
    const Quantization& quantization = bias->quantization;
    REQUIRE(quantization.scales.size() == 1 || std::ssize(quantization.scales) == bias->elements(),
            "the bias needs one scale, or one for each of its {} elements", bias->elements());
  }
  Arithmetic arithmetic{.scheme = Scheme::kInteger};
  ASSIGN_OR_RETURN(arithmetic.bounds, QuantizedBounds(activation, output));
  return arithmetic;
}

// A row of the input as int8. Under a quant_spec, it has `block_scales` in place of a scale.
struct Sample {
  const int8_t* values = nullptr;
  int32_t zero_point = 0;
  float scale = 1;
  const float* block_scales = nullptr;
};

// Scratch holds a float and then a byte for each element of a row.
Sample SampleOf(const FullyConnectedParams& params, const Tensor& input, int64_t row,
                float* scratch) {
  const int64_t first = row * params.depth;
  if (input.type == DType::kInt8) {
    return {static_cast<const int8_t*>(input.data) + first, input.quantization.zero_point(),
            input.quantization.scale()};
  }
  auto* quantized = reinterpret_cast<int8_t*>(scratch + params.depth);
  if (params.layout == Layout::kQuantSpec) {
    for (int32_t at = 0; at < params.depth; at += QuantSpec::kBlock) {
      scratch[at / QuantSpec::kBlock] =
          params.spec.Quantize(static_cast<const float*>(input.data) + first + at, quantized + at);
    }
    return {.values = quantized, .block_scales = scratch};
  }
  for (int32_t i = 0; i < params.depth; ++i) scratch[i] = RealAt(input, first + i);
  const DynamicQuantization fit = QuantizeDynamically(
      {scratch, scratch + params.depth}, params.arithmetic.asymmetric_input, quantized);
  return {quantized, fit.zero_point, fit.scale};
}

double RealDot(const FullyConnectedParams& params, const Sample& sample, const Tensor& weights,
               int64_t unit) {
  const int64_t first = unit * params.depth;
  double total = 0;
  for (int64_t at = 0; at < params.depth;) {
    const ScaledRun run = sample.block_scales == nullptr
                              ? RunAt(weights, first + at, params.depth - at)
                              : ScaledRun{QuantSpec::kBlock,
                                          sample.block_scales[at / QuantSpec::kBlock] *
                                              weights.quantization.scale(unit),
                                          params.spec.weights_zero_point};
    int64_t products = 0;
    int64_t inputs = 0;
    VisitStored(weights, [&](const auto& stored) {
      for (int64_t i = at; i < at + run.length; ++i) {
        const int64_t input = sample.values[i] - sample.zero_point;
        products += input * stored[first + i];
        inputs += input;
      }
    });
    total +=
        (static_cast<double>(products) - static_cast<double>(inputs) * run.zero_point) * run.scale;
    at += run.length;
  }
  return total * sample.scale;
}

double RealBias(const Tensor* bias, int64_t unit) {
  if (bias == nullptr) return 0;
  if (bias->type != DType::kInt32) return RealAt(*bias, unit);
  const double stored = static_cast<const int32_t*>(bias->data)[unit];
  return (stored - bias->quantization.zero_point(unit)) * bias->quantization.scale(unit);
}

void Store(const Arithmetic& arithmetic, double real, Tensor& output, int64_t at) {
  if (arithmetic.scheme != Scheme::kInteger) {
    SetReal(output, at, arithmetic.float_bounds.Clamp(static_cast<float>(real)));
    return;
  }
  const auto steps = static_cast<float>(std::round(real / output.quantization.scale()));
  static_cast<int8_t*>(output.data)[at] =
      static_cast<int8_t>(StoreRounded(steps, output.quantization.zero_point(), arithmetic.bounds));
}

}  // namespace

bool IsBlockProduct(const LinearOperands& operands, const FullyConnectedOptions& options) {
  return operands.weights.quantization.blocks != nullptr || !options.quant_spec.empty() ||
         (operands.input.type == DType::kFloat16 && operands.weights.type != DType::kFloat16);
}

Status PrepareBlockProduct(OpContext& node, const FullyConnectedOptions& options,
                           FullyConnectedParams& params) {
  const LinearOperands operands = LinearOperands::Of(node);
  const auto& [input, weights, bias, output] = operands;
  const BlockQuantization* blocks = weights.quantization.blocks;
  REQUIRE(params.layout == Layout::kRows, "shuffled weights must have one scale");
  REQUIRE(kScaledTypes.contains(weights.type) &&
              (input.type == DType::kInt8 || kUnscaledTypes.contains(input.type)),
          "a {} input cannot have {} weights that are scaled in this way", input.type,
          weights.type);
  RETURN_IF_ERROR(RequireType(output, input.type, "the output"));
  RETURN_IF_ERROR(RequireBiasPerChannel(bias, params.units));
  const bool has_spec = !options.quant_spec.empty();
  RETURN_IF_ERROR(blocks != nullptr && !has_spec ? RequireBlocksFit(weights)
                                                 : RequireWeightScales(weights, 0));
  params.layout = has_spec ? Layout::kQuantSpec : Layout::kBlockScaled;
  if (has_spec) {
    ASSIGN_OR_RETURN(params.spec, QuantSpec::Parse(options.quant_spec));
    RETURN_IF_ERROR(CheckQuantSpec(input, weights));
  }
  if (input.type == DType::kInt8) {
    ASSIGN_OR_RETURN(params.arithmetic, PrepareIntegers(operands, options.activation));
    return {};
  }
  if (bias != nullptr && bias->type != input.type) {
    RETURN_IF_ERROR(RequireType(*bias, DType::kFloat32, "the bias"));
  }
  params.arithmetic = {.scheme = Scheme::kDynamicRange,
                       .asymmetric_input = options.asymmetric_quantize_inputs ||
                                           blocks == nullptr || blocks->given_by_size};
  ASSIGN_OR_RETURN(params.arithmetic.float_bounds, FloatBounds(options.activation));
  return node.RequestScratch(params.depth * (sizeof(float) + 1));
}

void EvalBlockProduct(OpContext& node) {
  const auto& params = node.params<FullyConnectedParams>();
  const auto [input, weights, bias, output] = LinearOperands::Of(node);
  for (int64_t row = 0; row < params.rows; ++row) {
    const Sample sample = SampleOf(params, input, row, node.scratch<float>());
    for (int64_t unit = 0; unit < params.units; ++unit) {
      Store(params.arithmetic, RealDot(params, sample, weights, unit) + RealBias(bias, unit),
            output, row * params.units + unit);
    }
  }
}

}  // namespace darter::ops
