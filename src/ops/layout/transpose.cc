// TRANSPOSE reorders the axes of a tensor.

#include "ops/layout/transpose.h"

#include "ops/layout/outputs.h"

namespace darter::ops {
namespace {

Status Prepare(OpContext& node) {
  const Tensor& input = node.input(0);
  ASSIGN_OR_RETURN(const Ints order, Ints::Of(node.input(1), "the permutation"));
  RETURN_IF_ERROR(RequireShape(node.input(1), {input.rank()}, "the permutation"));
  TransposeParams params;
  Shape shape;
  OperandSet seen;
  for (int i = 0; i < input.rank(); ++i) {
    ASSIGN_OR_RETURN(const int axis, ResolveAxis(order[i], input.rank()));
    REQUIRE(!seen.contains(axis), "the permutation names axis {} twice", axis);
    seen = seen | OperandSet{axis};
    params.permutation.push_back(axis);
    shape.push_back(input.dim(axis));
  }
  RETURN_IF_ERROR(node.SetParams(params));
  return SetMovedShape(node, 0, input, shape);
}

Status Eval(OpContext& node) {
  const Tensor& input = node.input(0);
  const Shape& shape = node.output(0).shape;
  const Placement from = node.params<TransposeParams>().Source(input.shape);
  return CopyToOutput(node, input, {shape, from, Placement::In(shape)});
}

}  // namespace

extern const Operator kTranspose = {.code = OpCode::kTranspose,
                                    .inputs = {2},
                                    .types = kMovableTypes,
                                    .value_inputs = {1},
                                    .prepare = Prepare,
                                    .eval = Eval};

}  // namespace darter::ops
