// ONE_HOT adds an axis, along which each index marks one position, or none if it is out of range.

#include "ops/layout/outputs.h"

namespace darter::ops {
namespace {

Status Prepare(OpContext& node) {
  const Tensor& indices = node.input(0);
  const Tensor& on = node.input(2);
  RETURN_IF_ERROR(Ints::Of(indices, "the indices").status());
  RETURN_IF_ERROR(RequireScalar(on, on.type, "the on value"));
  RETURN_IF_ERROR(RequireScalar(node.input(3), on.type, "the off value"));
  ASSIGN_OR_RETURN(const Ints depths, Ints::Of(node.input(1), "the depth"));
  RETURN_IF_ERROR(RequireScalar(node.input(1), node.input(1).type, "the depth"));
  ASSIGN_OR_RETURN(const int32_t depth, CheckedExtent(depths[0]));
  ASSIGN_OR_RETURN(const int axis,
                   ResolveAxis(node.options<OneHotOptions>().axis, indices.rank() + 1));
  ASSIGN_OR_RETURN(const Shape shape, InsertAxis(indices.shape, axis, depth));
  RETURN_IF_ERROR(node.SetParams(axis));
  return SetMovedShape(node, 0, on, shape);
}

Status Eval(OpContext& node) {
  const int axis = node.params<int>();
  Tensor& output = node.output(0);
  if (output.elements() == 0) return {};
  ASSIGN_OR_RETURN(const Ints indices, Ints::Of(node.input(0), "the indices"));
  const int64_t depth = output.dim(axis);
  const int64_t inner = output.shape.elements(axis + 1, output.rank());
  const size_t size = ElementBytes(output);
  Fill(node.input(3).data, output);
  for (int64_t row = 0; row < indices.size(); row += inner) {
    for (int64_t i = 0; i < inner; ++i) {
      const int64_t index = indices[row + i];
      if (index < 0 || index >= depth) continue;
      CopyBytes(&output.raw()[(row * depth + index * inner + i) * size], node.input(2).data, size);
    }
  }
  return {};
}

}  // namespace

extern const Operator kOneHot = {.code = OpCode::kOneHot,
                                 .inputs = {4},
                                 .types = kWholeByteTypes,
                                 .typed_input = 2,
                                 .value_inputs = {1},
                                 .prepare = Prepare,
                                 .eval = Eval};

}  // namespace darter::ops
