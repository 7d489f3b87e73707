// STABLEHLO_SCATTER combines updates into windows of a tensor. What falls outside is dropped.

#include <algorithm>

#include "ops/layout/outputs.h"
#include "ops/stablehlo/body.h"
#include "ops/stablehlo/windows.h"

namespace darter::ops {
namespace {

struct ScatterParams {
  Windows windows;
  Combination combination;
};

Result<Shape> WindowOfUpdates(const Shape& updates, int rank, const WindowAxes& axes) {
  RETURN_IF_ERROR(AxisSet(axes.in_slices, updates.rank()).status());
  ASSIGN_OR_RETURN(const OperandSet dropped, AxisSet(axes.dropped, rank));
  Shape window = Shape::Filled(rank, 1);
  size_t next = 0;
  for (int axis = 0; axis < rank && next < axes.in_slices.size(); ++axis) {
    if (!dropped.contains(axis)) window[axis] = updates[static_cast<int>(axes.in_slices[next++])];
  }
  return window;
}

Status Prepare(OpContext& node) {
  const auto options = node.options<StablehloScatterOptions>();
  const Tensor& operand = node.input(0);
  const Tensor& updates = node.input(2);
  const WindowAxes axes = {options.update_window_dims, options.inserted_window_dims,
                           options.scatter_dims_to_operand_dims, options.index_vector_dim};
  ASSIGN_OR_RETURN(const Shape window, WindowOfUpdates(updates.shape, operand.rank(), axes));
  ASSIGN_OR_RETURN(const Windows windows, Windows::Plan(window, node.input(1), axes));
  RETURN_IF_ERROR(RequireType(updates, operand.type, "the updates"));
  RETURN_IF_ERROR(RequireShape(updates, windows.slices, "the updates"));
  ASSIGN_OR_RETURN(const Combination combination, CombinationOfBody(node, options.update_subgraph));
  RETURN_IF_ERROR(node.SetParams(ScatterParams{windows, combination}));
  return SetMovedShape(node, 0, operand, operand.shape);
}

Status Eval(OpContext& node) {
  const Windows& windows = node.params<ScatterParams>().windows;
  Tensor& output = node.output(0);
  CopyBytes(output.data, node.input(0).data, output.bytes);
  if (windows.slices.elements() == 0) return {};
  const Accumulator accumulator(node.params<ScatterParams>().combination, node.input(2), output);
  const Placement whole = Placement::In(output.shape);
  windows.vectors.ForEach([&](int64_t vector, int64_t slice) {
    const Windows::Start start = windows.StartAt(node.input(1), vector);
    Shape inside = windows.window;
    Placement from = windows.in_slices;
    Placement to = whole;
    from.offset = slice;
    for (int axis = 0; axis < output.rank(); ++axis) {
      if (start[axis] <= -inside[axis] || start[axis] >= output.dim(axis)) return;
      const int64_t first = std::max<int64_t>(start[axis], 0);
      const int64_t last = std::min<int64_t>(start[axis] + inside[axis], output.dim(axis));
      inside[axis] = static_cast<int32_t>(last - first);
      from.offset += (first - start[axis]) * from.strides[axis];
      to.offset += first * to.strides[axis];
    }
    accumulator.Run({inside, from, to});
  });
  return {};
}

}  // namespace

extern const Operator kStablehloScatter = {.code = OpCode::kStablehloScatter,
                                           .inputs = {3},
                                           .types = kCombinableTypes,
                                           .in_place = {0},
                                           .prepare = Prepare,
                                           .eval = Eval};

}  // namespace darter::ops
