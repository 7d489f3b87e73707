// DILATE puts copies of a value between the elements of each axis.

#include "ops/layout/outputs.h"
#include "ops/layout/spread.h"

namespace darter::ops {
namespace {

Status Prepare(OpContext& node) {
  const Tensor& input = node.input(0);
  ASSIGN_OR_RETURN(const Ints steps, Ints::Of(node.input(1), "the dilations"));
  RETURN_IF_ERROR(RequireShape(node.input(1), {input.rank()}, "the dilations"));
  RETURN_IF_ERROR(RequireScalar(node.input(2), input.type, "the padding value"));
  Spread spread;
  for (int axis = 0; axis < input.rank(); ++axis) {
    RETURN_IF_ERROR(spread.AddAxis(input.dim(axis), steps[axis]));
  }
  RETURN_IF_ERROR(node.SetParams(spread));
  return SetMovedShape(node, 0, input, spread.shape());
}

Status Eval(OpContext& node) {
  node.params<Spread>().Apply(node.input(0), node.input(2).data, node.output(0));
  return {};
}

}  // namespace

extern const Operator kDilate = {.code = OpCode::kDilate,
                                 .inputs = {3},
                                 .types = kWholeByteTypes,
                                 .value_inputs = {1},
                                 .prepare = Prepare,
                                 .eval = Eval};

}  // namespace darter::ops
