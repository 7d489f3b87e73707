// TILE repeats a tensor along each axis. BROADCAST_TO repeats it along its axes of extent 1, and
// BROADCAST_ARGS gives the shape to which two shapes broadcast.

#include <algorithm>

#include "ops/layout/outputs.h"

namespace darter::ops {
namespace {

Status PrepareTile(OpContext& node) {
  Shape shape = node.input(0).shape;
  ASSIGN_OR_RETURN(const Ints multiples, Ints::Of(node.input(1), "the multiples"));
  REQUIRE(multiples.size() == shape.rank(), "input {} needs one multiple per axis, not {} in all",
          shape, multiples.size());
  for (int axis = 0; axis < shape.rank(); ++axis) {
    REQUIRE(multiples[axis] >= 0 && multiples[axis] <= INT32_MAX,
            "a multiple must be from 0 to 2147483647, not {}", multiples[axis]);
    ASSIGN_OR_RETURN(shape[axis], CheckedExtent(shape[axis] * multiples[axis]));
  }
  return SetMovedShape(node, 0, node.input(0), shape);
}

Status PrepareBroadcastTo(OpContext& node) {
  const Shape& input = node.input(0).shape;
  ASSIGN_OR_RETURN(const Ints extents, Ints::Of(node.input(1), "the shape"));
  ASSIGN_OR_RETURN(const Shape shape, extents.ToShape());
  const int added = shape.rank() - input.rank();
  const auto fits = [](int32_t from, int32_t to) { return from == to || from == 1; };
  REQUIRE(added >= 0 && std::equal(input.begin(), input.end(), shape.begin() + added, fits),
          "input {} cannot be broadcast to {}", input, shape);
  return SetMovedShape(node, 0, node.input(0), shape);
}

Status EvalRepeats(OpContext& node) {
  const Tensor& input = node.input(0);
  const Shape& shape = node.output(0).shape;
  ASSIGN_OR_RETURN(const Shape tile,
                   JoinShapes(Shape::Filled(shape.rank() - input.rank(), 1), input.shape));
  const Placement from = Placement::In(tile);
  const Placement to = Placement::In(shape);
  Walk walk(0, 0);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    walk.Add({shape[axis] / std::max(tile[axis], 1), 0, tile[axis] * to.strides[axis]});
    walk.Add({tile[axis], from.strides[axis], to.strides[axis]});
  }
  return CopyToOutput(node, input, walk);
}

using ExtentTypes = TypeList<int32_t, int64_t>;

Status PrepareBroadcastArgs(OpContext& node) {
  for (const int i : {0, 1}) {
    RETURN_IF_ERROR(RequireRank(node.input(i), 1, "a shape"));
    RETURN_IF_ERROR(RequireType(node.input(i), node.input(0).type, "the second shape"));
  }
  return SetMovedShape(node, 0, node.input(0),
                       {std::max(node.input(0).dim(0), node.input(1).dim(0))});
}

Status EvalBroadcastArgs(OpContext& node) {
  return ExtentTypes::Visit(node.input(0).type, [&]<typename T>(T /*tag*/) -> Status {
    const std::span<const T> a = node.input(0).flat<T>();
    const std::span<const T> b = node.input(1).flat<T>();
    const std::span<T> result = node.output(0).flat<T>();
    for (size_t back = 1; back <= result.size(); ++back) {
      const T x = back <= a.size() ? a[a.size() - back] : 1;
      const T y = back <= b.size() ? b[b.size() - back] : 1;
      REQUIRE(x == y || x == 1 || y == 1, "shapes {} and {} cannot be broadcast together", a, b);
      result[result.size() - back] = x == 1 ? y : x;
    }
    return {};
  });
}

}  // namespace

extern const Operator kTile = {.code = OpCode::kTile,
                               .inputs = {2},
                               .types = kMovableTypes,
                               .value_inputs = {1},
                               .prepare = PrepareTile,
                               .eval = EvalRepeats};

extern const Operator kBroadcastTo = {.code = OpCode::kBroadcastTo,
                                      .inputs = {2},
                                      .types = kMovableTypes,
                                      .value_inputs = {1},
                                      .prepare = PrepareBroadcastTo,
                                      .eval = EvalRepeats};

extern const Operator kBroadcastArgs = {.code = OpCode::kBroadcastArgs,
                                        .inputs = {2},
                                        .types = ExtentTypes::kSet,
                                        .prepare = PrepareBroadcastArgs,
                                        .eval = EvalBroadcastArgs};

}  // namespace darter::ops
