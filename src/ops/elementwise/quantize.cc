// QUANTIZE and DEQUANTIZE, and NumericVerify, which checks the latter.

#include "ops/elementwise/quantize.h"

#include <cmath>

#include "base/flex.h"
#include "darter/packed_views.h"
#include "ops/elementwise/convert.h"
#include "ops/elementwise/unary.h"
#include "ops/layout/strided_copy.h"
#include "ops/scaled_runs.h"

namespace darter::ops {
namespace {

using Stored = TypeList<int8_t, uint8_t, int16_t>;
using Integers = TypeList<int8_t, uint8_t, int16_t, int32_t>;

Status RequireScales(const Tensor& tensor, const char* role) {
  const Quantization& quantization = tensor.quantization;
  REQUIRE(!quantization.empty(), "{} is {} and must have a scale", role, tensor.type);
  const auto count = static_cast<int64_t>(quantization.scales.size());
  REQUIRE(count == 1 || (quantization.axis >= 0 && quantization.axis < tensor.rank() &&
                         tensor.dim(quantization.axis) == count),
          "{} has {} scales along axis {}, but shape {}", role, count, quantization.axis,
          tensor.shape);
  return {};
}

// Calls visit(first, last, scale, zero point) for each stretch of elements that share a scale.
template <typename Visit>
void ForEachScale(const Tensor& tensor, Visit visit) {
  const Quantization& quantization = tensor.quantization;
  const auto channels = static_cast<int64_t>(quantization.scales.size());
  const int64_t total = tensor.elements();
  const int64_t length =
      channels == 1 ? total : tensor.shape.elements(quantization.axis + 1, tensor.rank());
  for (int64_t first = 0; first < total;) {
    for (int64_t channel = 0; channel < channels; ++channel, first += length) {
      visit(first, first + length, quantization.scale(channel), quantization.zero_point(channel));
    }
  }
}

Status PrepareFromReals(const Tensor& output) {
  if (kUnscaledTypes.contains(output.type)) return {};
  REQUIRE(kScaledTypes.contains(output.type), "floats cannot be quantized to {}", output.type);
  RETURN_IF_ERROR(RequireScales(output, "the output"));
  Tensor channel = output;
  for (size_t i = 0; i < output.quantization.scales.size(); ++i) {
    channel.quantization.scales = output.quantization.scales.subspan(i, 1);
    channel.quantization.zero_points = output.quantization.zero_points.subspan(i, 1);
    RETURN_IF_ERROR(RequirePerTensorQuantization(channel, "the output"));
  }
  return {};
}

Status PrepareQuantize(OpContext& node) {
  const Tensor& input = node.input(0);
  const Tensor& output = node.output(0);
  RETURN_IF_ERROR(node.SetShape(0, input.shape));
  if (kUnscaledTypes.contains(input.type)) return PrepareFromReals(output);
  REQUIRE(Integers::kSet.contains(output.type), "{} cannot be requantized to {}", input.type,
          output.type);
  RETURN_IF_ERROR(RequireQuantizedOperands(node));
  RequantizeParams params = {.input_zero_point = input.quantization.zero_point()};
  const double factor = double{input.quantization.scale()} / output.quantization.scale();
  ASSIGN_OR_RETURN(params.output, Requantizer::For(output, factor));
  return node.SetParams(params);
}

Status QuantizeReals(const Tensor& input, Tensor& output) {
  if (kUnscaledTypes.contains(output.type)) {
    for (int64_t i = 0, count = input.elements(); i < count; ++i) {
      SetReal(output, i, RealAt(input, i));
    }
    return {};
  }
  const auto real = [&input, floats = input.type == DType::kFloat32 ? Elements<float>(input)
                                                                    : nullptr](int64_t i) {
    return floats != nullptr ? floats[i] : RealAt(input, i);
  };
  const Bounds<int32_t> range = StoredRange(output.type);
  const auto quantize = [&](auto store) {
    ForEachScale(output, [=](int64_t first, int64_t last, float scale, int32_t zero_point) mutable {
      for (int64_t i = first; i < last; ++i) {
        store(i, StoreRounded(real(i) / scale, zero_point, range));
      }
    });
  };
  if (BitsOf(output.type) < 8) {
    ClearUnusedBits(output);
    quantize(
        [view = SubByteView(output)](int64_t i, int32_t value) mutable { view.Set(i, value); });
    return {};
  }
  return Stored::Visit(output.type, [&]<typename T>(T) {
    quantize([stored = Elements<T>(output)](int64_t i, int32_t value) {
      stored[i] = static_cast<T>(value);
    });
  });
}

Status EvalQuantize(OpContext& node) {
  const Tensor& input = node.input(0);
  if (kUnscaledTypes.contains(input.type)) return QuantizeReals(input, node.output(0));
  const auto requantize = [params = node.params<RequantizeParams>()](int64_t stored) {
    return params.output(SaturateTo<int32_t>(stored - params.input_zero_point));
  };
  return Integers::Visit(input.type, [&]<typename From>(From) {
    return Integers::Visit(node.output(0).type,
                           [&]<typename To>(To) { MapUnary<From, To>(node, requantize); });
  });
}

Status PrepareDequantize(OpContext& node) {
  const Tensor& input = node.input(0);
  const bool is_scaled = kScaledTypes.contains(input.type);
  if (!is_scaled || node.output(0).type != DType::kFloat16) {
    RETURN_IF_ERROR(RequireType(node.output(0), DType::kFloat32, "the output"));
  }
  if (is_scaled) {
    RETURN_IF_ERROR(input.quantization.blocks != nullptr ? RequireBlocksFit(input)
                                                         : RequireScales(input, "the input"));
  }
  return node.SetShape(0, input.shape);
}

Status EvalDequantize(OpContext& node) {
  const Tensor& input = node.input(0);
  Tensor& output = node.output(0);
  if (!kScaledTypes.contains(input.type)) return ConvertElements(input, output);
  if (input.quantization.blocks != nullptr || output.type == DType::kFloat16) {
    Dequantize(input, 0, input.elements(), output, 0);
    return {};
  }
  RETURN_IF_ERROR(ConvertElements(input, output));
  auto* reals = Elements<float>(output);
  ForEachScale(input, [reals](int64_t first, int64_t last, float scale, int32_t zero_point) {
    const auto zero = static_cast<float>(zero_point);
    for (int64_t i = first; i < last; ++i) reals[i] = scale * (reals[i] - zero);
  });
  return {};
}

// NumericVerify gives the dequantized input less a float reference. With log_if_failed, and a
// tolerance of at least a tenth of a step, a larger difference is an error.
struct Verification {
  float limit = INFINITY;
};

Status PrepareVerify(OpContext& node) {
  RETURN_IF_ERROR(RequireType(node.output(0), DType::kFloat32, "the output"));
  RETURN_IF_ERROR(PrepareDequantize(node));
  const Tensor& input = node.input(0);
  RETURN_IF_ERROR(RequireType(node.input(1), DType::kFloat32, "the reference"));
  REQUIRE(node.input(1).elements() == input.elements(),
          "reference {} must have as many elements as input {}", node.input(1).shape, input.shape);
  ASSIGN_OR_RETURN(const FlexValue options, FlexValue::Map(node.custom_options()));
  const float tolerance = options["tolerance"].Float();
  Verification verification;
  if (options["log_if_failed"].Bool() && tolerance >= 0.1F) {
    verification.limit = tolerance * input.quantization.scale();
  }
  return node.SetParams(verification);
}

Status EvalVerify(OpContext& node) {
  RETURN_IF_ERROR(EvalDequantize(node));
  const float limit = node.params<Verification>().limit;
  const std::span<const float> reference = node.input(1).flat<float>();
  const std::span<float> output = node.output(0).flat<float>();
  for (size_t i = 0; i < output.size(); ++i) {
    const float difference = output[i] - reference[i];
    if (std::abs(difference) > limit) {
      return Invalid("element {} is {}, more than {} from its reference {}", i, output[i], limit,
                     reference[i]);
    }
    output[i] = difference;
  }
  return {};
}

}  // namespace

extern const Operator kQuantize = UnaryOperator(OpCode::kQuantize, Integers::kSet | kUnscaledTypes,
                                                PrepareQuantize, EvalQuantize);
extern const Operator kDequantize = {
    .code = OpCode::kDequantize,
    .types = kScaledTypes |
             TypeSet{DType::kFloat16, DType::kBFloat16, DType::kFloat8E4M3, DType::kFloat8E5M2},
    .prepare = PrepareDequantize,
    .eval = EvalDequantize};
extern const Operator kNumericVerify = {.custom_name = "NumericVerify",
                                        .inputs = {2},
                                        .types = Stored::kSet | TypeSet{DType::kFloat16},
                                        .prepare = PrepareVerify,
                                        .eval = EvalVerify};

}  // namespace darter::ops
