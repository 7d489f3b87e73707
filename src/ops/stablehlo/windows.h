#pragma once

// The indexing that StableHLO's gather and scatter share. Each vector of the indices gives the
// start of a window of the operand. The slices, which are gather's result and scatter's updates,
// hold one window per vector.

#include <array>
#include <cstdint>
#include <span>

#include "darter/operator.h"
#include "ops/layout/walk.h"

namespace darter::ops {

struct WindowAxes {
  std::span<const int64_t> in_slices;  // The axes of the slices that run along a window.
  std::span<const int64_t> dropped;    // The axes of the operand that the slices leave out.
  std::span<const int64_t> indexed;    // The operand's axis for each element of an index vector.
  int64_t index_vector;                // The axis of the indices along which a vector runs.
};

struct Windows {
  using Start = std::array<int64_t, kMaxRank>;

  Shape window{};  // Has the operand's rank.
  Shape slices{};
  Placement in_slices{};  // Of the first window.
  Walk vectors{0, 0};     // From each index vector to its window in the slices.
  Index indexed_axes{};
  int64_t index_stride = 0;

  static Result<Windows> Plan(const Shape& window, const Tensor& indices, const WindowAxes& axes);

  // The start, as given, that the index vector at `offset` names.
  Start StartAt(const Tensor& indices, int64_t offset) const;
};

// Requires each axis to be below `rank` and to be listed once.
Result<OperandSet> AxisSet(std::span<const int64_t> axes, int rank);

}  // namespace darter::ops
