// Roll shifts a tensor cyclically along any of its axes.

#include <algorithm>

#include "ops/indexing/picks.h"
#include "ops/layout/outputs.h"

namespace darter::ops {
namespace {

// The params are the shifts, from 0 to below the extent, of the axes up to the last that is named.
Status Prepare(OpContext& node) {
  const Tensor& input = node.input(0);
  ASSIGN_OR_RETURN(const Ints shifts, Ints::Of(node.input(1), "the shifts"));
  ASSIGN_OR_RETURN(const Ints axes, Ints::Of(node.input(2), "the axes"));
  REQUIRE(shifts.size() == axes.size(), "{} shifts need as many axes, not {}", shifts.size(),
          axes.size());
  Index totals;
  for (int64_t i = 0; i < axes.size(); ++i) {
    ASSIGN_OR_RETURN(const int axis, ResolveAxis(axes[i], input.rank()));
    while (totals.rank() <= axis) totals.push_back(0);
    const int64_t extent = std::max(input.dim(axis), 1);
    totals[axis] = static_cast<int32_t>((totals[axis] + shifts[i] % extent + extent) % extent);
  }
  RETURN_IF_ERROR(node.SetParams(totals));
  RETURN_IF_ERROR(node.RequestScratch(input.shape.elements(0, totals.rank()) * sizeof(int64_t)));
  return SetMovedShape(node, 0, input, input.shape);
}

Status Eval(OpContext& node) {
  const auto& shifts = node.params<Index>();
  const Tensor& input = node.input(0);
  const Shape rolled = input.shape.slice(0, shifts.rank());
  const int64_t run = input.shape.elements(shifts.rank(), input.rank());
  auto* const starts = node.scratch<int64_t>();
  int64_t* start = starts;
  for (Index from : Indices(rolled)) {
    for (int axis = 0; axis < rolled.rank(); ++axis) {
      from[axis] -= shifts[axis];
      if (from[axis] < 0) from[axis] += rolled[axis];
    }
    *start++ = rolled.OffsetOf(from) * run;
  }
  return CopyPicks(node, input, {.starts = {starts, start}, .run = run});
}

}  // namespace

extern const Operator kRoll = {.custom_name = "Roll",
                               .inputs = {3},
                               .types = kWholeByteTypes | TypeSet{DType::kString},
                               .value_inputs = {1, 2},
                               .prepare = Prepare,
                               .eval = Eval};

}  // namespace darter::ops
