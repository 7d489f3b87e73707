// RESHAPE, SQUEEZE and EXPAND_DIMS give the same elements another shape. DENSIFY keeps the shape
// too, because executors expand sparse constants before any operator sees them.

#include <algorithm>

#include "ops/layout/outputs.h"

namespace darter::ops {
namespace {

// Gives the one extent of -1, if there is any, the value that keeps the number of elements.
Result<Shape> ResolveExtents(std::span<const int64_t> wanted, const Shape& input) {
  int64_t known[kMaxRank];
  const auto unknown = std::ranges::find(wanted, -1) - wanted.begin();
  std::ranges::replace_copy(wanted, known, -1, 1);
  REQUIRE(std::ranges::count(wanted, -1) <= 1, "new shape {} has more than one -1", wanted);
  ASSIGN_OR_RETURN(Shape shape, Shape::From(std::span<const int64_t>(known, wanted.size())));
  if (unknown < shape.rank()) {
    // Where both shapes have an empty axis, the other axes decide.
    const auto product = [skip_empty = shape.elements() == 0](const Shape& extents) {
      int64_t count = 1;
      for (const int32_t extent : extents) count *= extent == 0 && skip_empty ? 1 : extent;
      return count;
    };
    const int64_t extent = product(input) / product(shape);
    ASSIGN_OR_RETURN(shape[static_cast<int>(unknown)], CheckedExtent(extent));
  }
  REQUIRE(shape.elements() == input.elements(),
          "new shape {} cannot hold the {} elements of input {}", wanted, input.elements(), input);
  return shape;
}

// The new shape is the second input if that is a vector. Older files keep it in the options, where
// [0] stands for a scalar.
Status PrepareReshape(OpContext& node) {
  const Tensor& input = node.input(0);
  const auto set_shape = [&](const auto& extents) -> Status {
    const auto rank = static_cast<size_t>(extents.size());
    if (rank > kMaxRank) {
      return Unsupported("a shape of rank {} is past the limit of {}", rank, kMaxRank);
    }
    int64_t wanted[kMaxRank];
    for (int i = 0; i < static_cast<int>(rank); ++i) wanted[i] = extents[i];
    ASSIGN_OR_RETURN(const Shape shape, ResolveExtents({wanted, rank}, input.shape));
    return SetMovedShape(node, 0, input, shape);
  };
  if (const Tensor* operand = node.optional_input(1); operand != nullptr && operand->rank() == 1) {
    ASSIGN_OR_RETURN(const Ints extents, Ints::Of(*operand, "the new shape"));
    return set_shape(extents);
  }
  const std::span<const int32_t> extents = node.options<ReshapeOptions>().new_shape;
  return set_shape(extents.size() == 1 && extents[0] == 0 ? extents.first(0) : extents);
}

Status PrepareSqueeze(OpContext& node) {
  const Tensor& input = node.input(0);
  const std::span<const int32_t> listed = node.options<SqueezeOptions>().squeeze_dims;
  OperandSet axes;
  for (const int32_t entry : listed) {
    ASSIGN_OR_RETURN(const int axis, ResolveAxis(entry, input.rank()));
    REQUIRE(input.dim(axis) == 1, "axis {} of input {} must be 1 to be squeezed", entry,
            input.shape);
    axes = axes | OperandSet{axis};
  }
  Shape shape;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const bool squeezed = listed.empty() ? input.dim(axis) == 1 : axes.contains(axis);
    if (!squeezed) shape.push_back(input.dim(axis));
  }
  return SetMovedShape(node, 0, input, shape);
}

Status PrepareExpandDims(OpContext& node) {
  const Tensor& input = node.input(0);
  ASSIGN_OR_RETURN(const int axis, AxisFrom(node.input(1), input.rank() + 1));
  ASSIGN_OR_RETURN(const Shape shape, InsertAxis(input.shape, axis, 1));
  return SetMovedShape(node, 0, input, shape);
}

Status PrepareDensify(OpContext& node) {
  return SetMovedShape(node, 0, node.input(0), node.input(0).shape);
}

Status Eval(OpContext& node) {
  const Tensor& input = node.input(0);
  Tensor& output = node.output(0);
  if (input.type == DType::kString) {
    RETURN_IF_ERROR(node.SetShapeAndBytes(0, Shape(output.shape), input.bytes));
  }
  CopyBytes(output.data, input.data, output.bytes);
  return {};
}

}  // namespace

extern const Operator kReshape = {.code = OpCode::kReshape,
                                  .inputs = {1, 2},
                                  .types = kMovableTypes,
                                  .value_inputs = {1},
                                  .traits = {OpTrait::kView},
                                  .prepare = PrepareReshape,
                                  .eval = Eval};

extern const Operator kSqueeze = {.code = OpCode::kSqueeze,
                                  .types = kMovableTypes,
                                  .traits = {OpTrait::kView},
                                  .prepare = PrepareSqueeze,
                                  .eval = Eval};

extern const Operator kExpandDims = {.code = OpCode::kExpandDims,
                                     .inputs = {2},
                                     .types = kMovableTypes,
                                     .value_inputs = {1},
                                     .traits = {OpTrait::kView},
                                     .prepare = PrepareExpandDims,
                                     .eval = Eval};

extern const Operator kDensify = {.code = OpCode::kDensify,
                                  .types = {DType::kFloat32, DType::kFloat16, DType::kInt8},
                                  .traits = {OpTrait::kView},
                                  .prepare = PrepareDensify,
                                  .eval = Eval};

}  // namespace darter::ops
