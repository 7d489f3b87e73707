#include "ops/stablehlo/windows.h"

#include <algorithm>

#include "ops/operands.h"

namespace darter::ops {

Result<OperandSet> AxisSet(std::span<const int64_t> axes, int rank) {
  OperandSet set;
  for (const int64_t axis : axes) {
    REQUIRE(axis >= 0 && axis < rank && !set.contains(static_cast<int>(axis)),
            "axes {} must be distinct, and from 0 to below rank {}", axes, rank);
    set = set | OperandSet{static_cast<int>(axis)};
  }
  return set;
}

Result<Windows> Windows::Plan(const Shape& window, const Tensor& indices, const WindowAxes& axes) {
  REQUIRE(indices.type == DType::kInt32 || indices.type == DType::kInt64,
          "the indices must be int32 or int64, not {}", indices.type);
  REQUIRE(axes.index_vector >= 0 && axes.index_vector <= indices.rank(),
          "index_vector_dim {} is out of range for indices {}", axes.index_vector, indices.shape);
  const auto vector_axis = static_cast<int>(axes.index_vector);
  const bool has_vector_axis = vector_axis < indices.rank();
  const int32_t vector_length = has_vector_axis ? indices.dim(vector_axis) : 1;
  RETURN_IF_ERROR(AxisSet(axes.indexed, window.rank()).status());
  REQUIRE(std::ssize(axes.indexed) == vector_length,
          "index vectors of length {} need as many operand axes, not {}", vector_length,
          axes.indexed);
  ASSIGN_OR_RETURN(const OperandSet dropped, AxisSet(axes.dropped, window.rank()));
  REQUIRE(std::ssize(axes.in_slices) + std::ssize(axes.dropped) == window.rank(),
          "window axes {} and dropped axes {} must together number the operand's {}",
          axes.in_slices, axes.dropped, window.rank());
  for (const int64_t axis : axes.dropped) {
    REQUIRE(window[static_cast<int>(axis)] == 1, "window {} must have extent 1 on dropped axis {}",
            window, axis);
  }
  const int rank =
      static_cast<int>(axes.in_slices.size()) + indices.rank() - (has_vector_axis ? 1 : 0);
  ASSIGN_OR_RETURN(const OperandSet along_window, AxisSet(axes.in_slices, rank));
  REQUIRE(std::ranges::is_sorted(axes.in_slices), "window axes {} must be in ascending order",
          axes.in_slices);

  // Each axis of the slices is the next axis of either the window or the indices.
  int32_t extents[2 * kMaxRank];
  int origins[2 * kMaxRank];
  for (int axis = 0, window_axis = 0, index_axis = 0; axis < rank; ++axis) {
    while (dropped.contains(window_axis)) ++window_axis;
    if (index_axis == vector_axis) ++index_axis;
    origins[axis] = along_window.contains(axis) ? window_axis++ : index_axis++;
    extents[axis] = (along_window.contains(axis) ? window : indices.shape)[origins[axis]];
  }
  Windows windows{.window = window};
  ASSIGN_OR_RETURN(windows.slices, Shape::From(std::span<const int32_t>(extents, rank)));
  const Placement slices = Placement::In(windows.slices);
  const Placement vectors = Placement::In(indices.shape);
  for (int axis = 0; axis < rank; ++axis) {
    if (along_window.contains(axis)) {
      windows.in_slices.strides[origins[axis]] = slices.strides[axis];
    } else {
      windows.vectors.Add({extents[axis], vectors.strides[origins[axis]], slices.strides[axis]});
    }
  }
  for (const int64_t axis : axes.indexed) windows.indexed_axes.push_back(static_cast<int>(axis));
  windows.index_stride = has_vector_axis ? vectors.strides[vector_axis] : 0;
  return windows;
}

Windows::Start Windows::StartAt(const Tensor& indices, int64_t offset) const {
  Start start{};
  for (const int32_t axis : indexed_axes) {
    start[axis] = indices.type == DType::kInt32 ? static_cast<const int32_t*>(indices.data)[offset]
                                                : static_cast<const int64_t*>(indices.data)[offset];
    offset += index_stride;
  }
  return start;
}

}  // namespace darter::ops
