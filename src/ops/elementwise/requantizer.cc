#include "ops/elementwise/requantizer.h"

#include "base/check.h"

namespace darter::ops {

Result<Requantizer> Requantizer::For(const Tensor& output, double factor, Activation activation) {
  ASSIGN_OR_RETURN(const Bounds<int32_t> bounds, QuantizedBounds(activation, output));
  REQUIRE(std::isfinite(factor), "the output's scale {} is too small for those of the inputs",
          output.quantization.scale());
  return Requantizer{Multiplier::From(factor), output.quantization.zero_point(), bounds};
}

Status RequireQuantizedOperands(const OpContext& node) {
  RETURN_IF_ERROR(RequirePerTensorQuantization(node.input(0), "the input"));
  if (node.num_inputs() > 1) {
    RETURN_IF_ERROR(RequirePerTensorQuantization(node.input(1), "the second input"));
  }
  return RequirePerTensorQuantization(node.output(0), "the output");
}

Status RequireOutputQuantization(const Tensor& output, int32_t steps, int32_t zero_point) {
  const Quantization& actual = output.quantization;
  REQUIRE(std::abs(double{actual.scale()} * steps - 1) <= 1e-3 && actual.zero_point() == zero_point,
          "the output must have scale 1/{} and zero point {}, not {} and {}", steps, zero_point,
          actual.scale(), actual.zero_point());
  return {};
}

Status RequireSymmetricIfInt16(const Tensor& tensor, const char* role) {
  REQUIRE(tensor.type != DType::kInt16 || tensor.quantization.zero_point() == 0,
          "{} is int16, so its zero point must be 0, not {}", role,
          tensor.quantization.zero_point());
  return {};
}

}  // namespace darter::ops
