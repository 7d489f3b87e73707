// DYNAMIC_UPDATE_SLICE replaces a box of a tensor. A box that would stick out is moved back inside.

#include <algorithm>
#include <functional>

#include "ops/layout/outputs.h"

namespace darter::ops {
namespace {

Status Prepare(OpContext& node) {
  const Tensor& input = node.input(0);
  const Tensor& update = node.input(1);
  RETURN_IF_ERROR(RequireType(update, input.type, "the update"));
  REQUIRE(std::ranges::equal(update.shape, input.shape, std::less_equal()),
          "update {} must have the rank of input {} and fit inside it", update.shape, input.shape);
  RETURN_IF_ERROR(Ints::Of(node.input(2), "the start").status());
  RETURN_IF_ERROR(RequireShape(node.input(2), {input.rank()}, "the start"));
  return SetMovedShape(node, 0, input, input.shape);
}

Status Eval(OpContext& node) {
  const Tensor& update = node.input(1);
  Tensor& output = node.output(0);
  if (update.shape == output.shape) {
    CopyBytes(output.data, update.data, output.bytes);
    return {};
  }
  ASSIGN_OR_RETURN(const Ints start, Ints::Of(node.input(2), "the start"));
  Index corner;
  for (int axis = 0; axis < output.rank(); ++axis) {
    const int64_t room = output.dim(axis) - update.dim(axis);
    corner.push_back(static_cast<int32_t>(std::clamp<int64_t>(start[axis], 0, room)));
  }
  CopyBytes(output.data, node.input(0).data, output.bytes);
  Copy(update, output,
       {update.shape, Placement::In(update.shape), Placement::In(output.shape, corner)});
  return {};
}

}  // namespace

extern const Operator kDynamicUpdateSlice = {.code = OpCode::kDynamicUpdateSlice,
                                             .inputs = {3},
                                             .types = kFixedSizeTypes,
                                             .in_place = {0},
                                             .prepare = Prepare,
                                             .eval = Eval};

}  // namespace darter::ops
