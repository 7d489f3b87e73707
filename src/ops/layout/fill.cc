// FILL and ZEROS_LIKE make a tensor of one value.

#include "ops/layout/outputs.h"

namespace darter::ops {
namespace {

Status PrepareFill(OpContext& node) {
  const Tensor& value = node.input(1);
  ASSIGN_OR_RETURN(const Ints extents, Ints::Of(node.input(0), "the shape"));
  ASSIGN_OR_RETURN(const Shape shape, extents.ToShape());
  RETURN_IF_ERROR(RequireScalar(value, value.type, "the value"));
  return SetMovedShape(node, 0, value, shape);
}

Status EvalFill(OpContext& node) {
  const Shape& shape = node.output(0).shape;
  return CopyToOutput(node, node.input(1), {shape, {}, Placement::In(shape)});
}

Status PrepareZerosLike(OpContext& node) {
  ASSIGN_OR_RETURN(const Element zero, ZeroOf(node.output(0)));
  RETURN_IF_ERROR(node.SetParams(zero));
  return SetMovedShape(node, 0, node.input(0), node.input(0).shape);
}

Status EvalZerosLike(OpContext& node) {
  Fill(node.params<Element>().bytes, node.output(0));
  return {};
}

}  // namespace

extern const Operator kFill = {.code = OpCode::kFill,
                               .inputs = {2},
                               .types = kWholeByteTypes | TypeSet{DType::kString},
                               .typed_input = 1,
                               .value_inputs = {0},
                               .prepare = PrepareFill,
                               .eval = EvalFill};

extern const Operator kZerosLike = {.code = OpCode::kZerosLike,
                                    .types = kWholeByteTypes,
                                    .shape_inputs = {0},
                                    .prepare = PrepareZerosLike,
                                    .eval = EvalZerosLike};

}  // namespace darter::ops
