#include "runtime/glue_operators.h"

#include "ops/operands.h"

namespace darter {
namespace {

Status PrepareForward(OpContext& node) { return node.SetShape(0, node.input(0).shape); }

Status EvalForward(OpContext& node) {
  const Tensor& input = node.input(0);
  RETURN_IF_ERROR(node.SetShapeAndBytes(0, input.shape, input.bytes));
  ops::CopyBytes(node.output(0).data, input.data, input.bytes);
  return {};
}

Status PrepareWrite(OpContext& node) {
  return ops::RequireShape(node.input(1), node.input(0).shape, "an output that is a variable");
}

Status EvalWrite(OpContext& node) {
  ops::CopyBytes(node.variable(0).data, node.input(1).data, node.input(1).bytes);
  return {};
}

}  // namespace

const Operator kForward = {.custom_name = "FORWARD",
                           .traits = {OpTrait::kView},
                           .prepare = PrepareForward,
                           .eval = EvalForward};

const Operator kWriteVariableTensor = {.custom_name = "WRITE_VARIABLE_TENSOR",
                                       .inputs = {2},
                                       .outputs = {0},
                                       .variable_inputs = {0},
                                       .prepare = PrepareWrite,
                                       .eval = EvalWrite};

}  // namespace darter
