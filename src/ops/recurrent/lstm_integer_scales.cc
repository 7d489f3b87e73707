// The multipliers of an integer LSTM. Whether each is worked out in float32 or float64 decides
// results, and follows upstream.

#include <algorithm>
#include <cmath>
#include <optional>

#include "ops/activation.h"
#include "ops/elementwise/fixed_math.h"
#include "ops/operands.h"
#include "ops/recurrent/lstm_integer.h"

namespace darter::ops {
namespace {

constexpr int kHiddenIntermediate = 4;
constexpr int kNarrowIntermediates = 12;

using Scales = IntegerLstmScales;

Result<float> ScaleOf(const Tensor& tensor, DType type, const char* role) {
  RETURN_IF_ERROR(RequireType(tensor, type, role));
  RETURN_IF_ERROR(RequirePerTensorQuantization(tensor, role));
  return tensor.quantization.scale();
}

Result<const Quantization*> Intermediate(const OpContext& node, int i) {
  const Tensor& tensor = node.intermediate(i);
  RETURN_IF_ERROR(RequirePerTensorQuantization(tensor, "each intermediate in use"));
  const int32_t zero_point = tensor.quantization.zero_point();
  REQUIRE(StoredRange(DType::kInt8).Clamp(zero_point) == zero_point,
          "the zero point of intermediate {} is {}, which int8 cannot hold", i, zero_point);
  return &tensor.quantization;
}

// `narrow_intermediate` describes the product, or is kAbsent.
Result<Scales::Term> DeriveTerm(const OpContext& node, int weights, int vector, float sum_scale,
                                int narrow_intermediate) {
  RETURN_IF_ERROR(RequireRank(node.input(weights), 2, "the weights of an integer LSTM"));
  ASSIGN_OR_RETURN(const float scale, ScaleOf(node.input(weights), DType::kInt8, "the weights"));
  const float product = scale * node.input(vector).quantization.scale();
  if (narrow_intermediate == kAbsent) return Scales::Term{Multiplier::From(product / sum_scale)};
  ASSIGN_OR_RETURN(const Quantization* kept, Intermediate(node, narrow_intermediate));
  return Scales::Term{.from_product = Multiplier::From(product / kept->scale()),
                      .zero_point = kept->zero_point(),
                      .to_sum = Multiplier::From(kept->scale() / sum_scale)};
}

Result<Scales::Gate> DeriveGate(const OpContext& node, const LstmCell& cell, int name,
                                const Scales& scales) {
  const LstmGate& gate = cell.gates[name];
  RETURN_IF_ERROR(RequireType(node.input(gate.bias), DType::kInt32, "each bias"));
  Scales::Gate result;
  float sum_scale = 0x1p-12F;
  if (gate.norm != kAbsent) {
    ASSIGN_OR_RETURN(const Quantization* sum, Intermediate(node, scales.narrow ? 3 * name : name));
    sum_scale = sum->scale();
    ASSIGN_OR_RETURN(const float scale,
                     ScaleOf(node.input(gate.norm), DType::kInt16, "the normalization weights"));
    result.norm = Multiplier::From(scale);
    result.norm.exponent += 12;
    result.least_variance = static_cast<int32_t>(std::clamp(10000 * scale, 1.0F, 0x1p30F));
  }
  const auto kept = [&](int term) { return scales.narrow ? 3 * name + term : kAbsent; };
  ASSIGN_OR_RETURN(result.input, DeriveTerm(node, gate.weights, 0, sum_scale, kept(1)));
  ASSIGN_OR_RETURN(result.state,
                   DeriveTerm(node, gate.recurrent_weights, cell.state, sum_scale, kept(2)));
  if (gate.peephole != kAbsent) {
    ASSIGN_OR_RETURN(const double scale,
                     ScaleOf(node.input(gate.peephole), DType::kInt16, "the peephole"));
    result.peephole = Multiplier::From(
        static_cast<float>(std::ldexp(scale, scales.cell_integer_bits - 15) / sum_scale));
  }
  return result;
}

Status DeriveOutput(const OpContext& node, const LstmCell& cell, Scales& scales) {
  float hidden_scale = 0x1p-15F;
  if (!scales.narrow) {
    ASSIGN_OR_RETURN(const Quantization* hidden, Intermediate(node, kHiddenIntermediate));
    hidden_scale = hidden->scale();
    scales.hidden = Multiplier::From(static_cast<float>(0x1p-30 / hidden_scale));
    scales.hidden_zero_point = hidden->zero_point();
  }
  if (cell.projection == kAbsent) return {};
  ASSIGN_OR_RETURN(const float scale,
                   ScaleOf(node.input(cell.projection), DType::kInt8, "the projection"));
  scales.projection =
      Multiplier::From(scale * hidden_scale / node.input(cell.state).quantization.scale());
  if (cell.projection_bias == kAbsent) return {};
  return RequireType(node.input(cell.projection_bias), DType::kInt32, "the projection bias");
}

}  // namespace

Result<IntegerLstmScales> DeriveIntegerLstmScales(const OpContext& node, const LstmParams& params) {
  const LstmCell& cell = params.cells[0];
  RETURN_IF_ERROR(ScaleOf(node.input(0), DType::kInt8, "the input").status());
  RETURN_IF_ERROR(ScaleOf(node.input(cell.state), DType::kInt8, "the state").status());
  ASSIGN_OR_RETURN(const float output_scale, ScaleOf(node.output(0), DType::kInt8, "the output"));
  ASSIGN_OR_RETURN(const float cell_scale,
                   ScaleOf(node.input(cell.cell_state), DType::kInt16, "the cell state"));
  const std::optional<int> exponent = PowerOfTwoExponent(cell_scale);
  REQUIRE(exponent && *exponent >= -15 && *exponent <= -9,
          "the scale of the cell state must be a power of two from 2^-15 to 2^-9, not {}",
          cell_scale);

  Scales scales;
  scales.narrow = node.num_intermediates() == kNarrowIntermediates;
  REQUIRE(scales.narrow || node.num_intermediates() == kHiddenIntermediate + 1,
          "an integer LSTM has 5 or 12 intermediates, not {}", node.num_intermediates());
  const LstmGate& forget = cell.gates[kForgetGate];
  REQUIRE(
      !scales.narrow || (!cell.has_input_gate() && forget.peephole == kAbsent &&
                         forget.norm != kAbsent && cell.projection != kAbsent && *exponent == -15),
      "an LSTM with 12 intermediates needs normalization, a projection and a cell scale of "
      "2^-15, and has no input gate or peepholes");
  scales.cell_integer_bits = 15 + *exponent;
  scales.cell_clip = static_cast<int32_t>(std::min(params.cell_clip / cell_scale, 32767.0F));
  if (scales.narrow && params.cell_clip >= 1) scales.cell_clip = 0;
  scales.projection_clip =
      static_cast<int32_t>(std::min(params.projection_clip / output_scale, 127.0F));
  for (int i = cell.first_gate(); i < kNumGates; ++i) {
    ASSIGN_OR_RETURN(scales.gates[i], DeriveGate(node, cell, i, scales));
  }
  RETURN_IF_ERROR(DeriveOutput(node, cell, scales));
  return scales;
}

}  // namespace darter::ops
