// STABLEHLO_GATHER copies windows out of a tensor. A window that would stick out is moved inside.

#include <algorithm>
#include <functional>

#include "ops/layout/outputs.h"
#include "ops/stablehlo/windows.h"

namespace darter::ops {
namespace {

Status Prepare(OpContext& node) {
  const auto options = node.options<StablehloGatherOptions>();
  const Tensor& operand = node.input(0);
  ASSIGN_OR_RETURN(const Shape window, Shape::From(options.slice_sizes));
  REQUIRE(std::ranges::equal(window, operand.shape, std::less_equal()),
          "slice sizes {} must have the rank of operand {} and fit inside it", window,
          operand.shape);
  const WindowAxes axes = {options.offset_dims, options.collapsed_slice_dims,
                           options.start_index_map, options.index_vector_dim};
  ASSIGN_OR_RETURN(const Windows windows, Windows::Plan(window, node.input(1), axes));
  RETURN_IF_ERROR(node.SetParams(windows));
  return SetMovedShape(node, 0, operand, windows.slices);
}

Status Eval(OpContext& node) {
  const auto& windows = node.params<Windows>();
  const Tensor& operand = node.input(0);
  if (windows.slices.elements() == 0) return {};
  const Placement whole = Placement::In(operand.shape);
  Walk walk(windows.window, whole, windows.in_slices);
  windows.vectors.ForEach([&](int64_t vector, int64_t slice) {
    const Windows::Start start = windows.StartAt(node.input(1), vector);
    int64_t offset = 0;
    for (const int32_t axis : windows.indexed_axes) {
      const int64_t room = operand.dim(axis) - windows.window[axis];
      offset += std::clamp<int64_t>(start[axis], 0, room) * whole.strides[axis];
    }
    walk.MoveTo(offset, slice);
    Copy(operand, node.output(0), walk);
  });
  return {};
}

}  // namespace

extern const Operator kStablehloGather = {.code = OpCode::kStablehloGather,
                                          .inputs = {2},
                                          .types = kWholeByteTypes,
                                          .prepare = Prepare,
                                          .eval = Eval};

}  // namespace darter::ops
