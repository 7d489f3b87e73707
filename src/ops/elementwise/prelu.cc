// PRELU multiplies negative values by a slope, alpha, that is broadcast over them.

#include "ops/elementwise/arithmetic.h"
#include "ops/elementwise/binary.h"

namespace darter::ops {
namespace {

using Reals = TypeList<float, Float16, BFloat16>;

Status Prepare(OpContext& node) {
  const Tensor& input = node.input(0);
  const Tensor& alpha = node.input(1);
  const Tensor& output = node.output(0);
  if (input.type != DType::kInt16 || alpha.type != DType::kInt8) {
    RETURN_IF_ERROR(RequireType(alpha, input.type, "alpha"));
  }
  RETURN_IF_ERROR(RequireType(output, input.type, "the output"));
  RETURN_IF_ERROR(SetBroadcastShape(node));
  if (Reals::kSet.contains(input.type)) return {};

  RETURN_IF_ERROR(RequireQuantizedOperands(node));
  RETURN_IF_ERROR(RequireSymmetricIfInt16(alpha, "alpha"));
  PreluParams params = {.input_zero_point = input.quantization.zero_point(),
                        .alpha_zero_point = alpha.quantization.zero_point()};
  const float from = input.quantization.scale();
  const float to = output.quantization.scale();
  const float slope = alpha.quantization.scale();
  // The factors are rounded to float at 8 bits, but not at 16.
  const bool wide = input.type == DType::kInt16;
  ASSIGN_OR_RETURN(params.positive, Requantizer::For(output, wide ? double{from} / to : from / to));
  ASSIGN_OR_RETURN(params.negative,
                   Requantizer::For(output, wide ? double{from} * slope / to : from * slope / to));
  return node.SetParams(params);
}

Status Eval(OpContext& node) {
  if (Reals::kSet.contains(node.input(0).type)) {
    return MapBinaryOf<Reals>(node, [](float x, float alpha) { return x >= 0 ? x : x * alpha; });
  }
  if (node.input(1).type != node.input(0).type) {
    MapBinary<int16_t, int8_t>(node, node.params<PreluParams>());
    return {};
  }
  return MapBinaryOf<TypeList<int8_t, uint8_t, int16_t>>(node, node.params<PreluParams>());
}

}  // namespace

extern const Operator kPrelu =
    BinaryOperator(OpCode::kPrelu, Reals::kSet | kQuantizedTypes, Prepare, Eval);

}  // namespace darter::ops
