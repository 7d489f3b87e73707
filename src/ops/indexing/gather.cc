// GATHER picks slices along one axis, and GATHER_ND by coordinates along the leading axes.

#include "ops/indexing/picks.h"
#include "ops/layout/outputs.h"

namespace darter::ops {
namespace {

struct GatherParams {
  int32_t axis;
  int32_t batch_axes;
};

Status PrepareGather(OpContext& node) {
  const auto options = node.options<GatherOptions>();
  const Shape& input = node.input(0).shape;
  const Shape& indices = node.input(1).shape;
  ASSIGN_OR_RETURN(const int axis, ResolveAxis(options.axis, input.rank()));
  const int batch_axes = options.batch_dims + (options.batch_dims < 0 ? indices.rank() : 0);
  REQUIRE(batch_axes >= 0 && batch_axes <= axis && batch_axes <= indices.rank(),
          "batch_dims {} must not pass axis {} or the rank of indices {}", options.batch_dims, axis,
          indices);
  REQUIRE(input.slice(0, batch_axes) == indices.slice(0, batch_axes),
          "input {} and indices {} must agree on the first {} axes", input, indices, batch_axes);
  ASSIGN_OR_RETURN(Shape shape,
                   JoinShapes(input.slice(0, axis), indices.slice(batch_axes, indices.rank())));
  ASSIGN_OR_RETURN(shape, JoinShapes(shape, input.slice(axis + 1, input.rank())));
  RETURN_IF_ERROR(PrepareOffsets(node, node.input(1), indices.elements()));
  RETURN_IF_ERROR(node.SetParams(GatherParams{axis, batch_axes}));
  return SetMovedShape(node, 0, node.input(0), shape);
}

Status EvalGather(OpContext& node) {
  const auto [axis, batch_axes] = node.params<GatherParams>();
  const Tensor& input = node.input(0);
  const Tensor& indices = node.input(1);
  const Shape row = input.shape.slice(axis, input.rank());
  ASSIGN_OR_RETURN(const auto starts, OffsetsOfIndices(node, indices, indices.elements(), row, 1));
  return CopyPicks(node, input,
                   {.batches = input.shape.elements(0, batch_axes),
                    .rows = input.shape.elements(batch_axes, axis),
                    .row_length = row.elements(),
                    .starts = starts,
                    .run = row.elements(1, row.rank())});
}

Status PrepareGatherNd(OpContext& node) {
  const Shape& input = node.input(0).shape;
  const Shape& indices = node.input(1).shape;
  REQUIRE(indices.rank() > 0 && indices.back() <= input.rank(),
          "the last axis of indices {} must not be longer than the rank of input {}", indices,
          input);
  const Shape tuples = indices.slice(0, indices.rank() - 1);
  ASSIGN_OR_RETURN(const Shape shape,
                   JoinShapes(tuples, input.slice(indices.back(), input.rank())));
  RETURN_IF_ERROR(PrepareOffsets(node, node.input(1), tuples.elements()));
  return SetMovedShape(node, 0, node.input(0), shape);
}

Status EvalGatherNd(OpContext& node) {
  const Tensor& input = node.input(0);
  const Tensor& indices = node.input(1);
  const int depth = indices.shape.back();
  const int64_t count = indices.shape.elements(0, indices.rank() - 1);
  ASSIGN_OR_RETURN(const auto starts, OffsetsOfIndices(node, indices, count, input.shape, depth));
  return CopyPicks(node, input,
                   {.starts = starts, .run = input.shape.elements(depth, input.rank())});
}

}  // namespace

extern const Operator kGather = {.code = OpCode::kGather,
                                 .inputs = {2},
                                 .types = kMovableTypes,
                                 .prepare = PrepareGather,
                                 .eval = EvalGather};

extern const Operator kGatherNd = {.code = OpCode::kGatherNd,
                                   .inputs = {2},
                                   .types = kMovableTypes,
                                   .prepare = PrepareGatherNd,
                                   .eval = EvalGatherNd};

}  // namespace darter::ops
