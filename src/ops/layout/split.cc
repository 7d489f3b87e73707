// SPLIT and SPLIT_V cut a tensor into parts along an axis. UNPACK cuts it into single slices, and
// drops the axis.

#include "ops/layout/outputs.h"

namespace darter::ops {
namespace {

struct SplitParams {
  int32_t input;
  int32_t axis;
};

Status RequireParts(const OpContext& node, int64_t parts, const char* source) {
  REQUIRE(parts == node.num_outputs(), "{} is {}, but there are {} outputs", source, parts,
          node.num_outputs());
  return {};
}

Status SetEqualParts(OpContext& node, SplitParams params, const Shape& shape) {
  for (int i = 0; i < node.num_outputs(); ++i) {
    RETURN_IF_ERROR(SetMovedShape(node, i, node.input(params.input), shape));
  }
  return node.SetParams(params);
}

Status PrepareSplit(OpContext& node) {
  Shape shape = node.input(1).shape;
  RETURN_IF_ERROR(RequireParts(node, node.options<SplitOptions>().num_splits, "num_splits"));
  ASSIGN_OR_RETURN(const int axis, AxisFrom(node.input(0), shape.rank()));
  REQUIRE(shape[axis] % node.num_outputs() == 0,
          "axis {} of input {} must divide into {} equal parts", axis, shape, node.num_outputs());
  shape[axis] /= node.num_outputs();
  return SetEqualParts(node, {.input = 1, .axis = axis}, shape);
}

// One size may be -1, for what the others leave.
Status PrepareSplitV(OpContext& node) {
  const Tensor& input = node.input(0);
  ASSIGN_OR_RETURN(const Ints sizes, Ints::Of(node.input(1), "the sizes"));
  RETURN_IF_ERROR(RequireParts(node, node.options<SplitVOptions>().num_splits, "num_splits"));
  RETURN_IF_ERROR(RequireParts(node, sizes.size(), "the number of sizes"));
  ASSIGN_OR_RETURN(const int axis, AxisFrom(node.input(2), input.rank()));
  int64_t left = input.dim(axis);
  bool has_rest = false;
  for (int64_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] == -1 && !has_rest) {
      has_rest = true;
      continue;
    }
    REQUIRE(sizes[i] >= 0 && sizes[i] <= left,
            "size {} must be from 0 to the {} elements that are left of axis {}", sizes[i], left,
            axis);
    left -= sizes[i];
  }
  REQUIRE(has_rest || left == 0, "the sizes must add up to {}, not {}", input.dim(axis),
          input.dim(axis) - left);
  Shape shape = input.shape;
  for (int i = 0; i < node.num_outputs(); ++i) {
    shape[axis] = static_cast<int32_t>(sizes[i] == -1 ? left : sizes[i]);
    RETURN_IF_ERROR(SetMovedShape(node, i, input, shape));
  }
  return node.SetParams(SplitParams{.input = 0, .axis = axis});
}

Status PrepareUnpack(OpContext& node) {
  const auto options = node.options<UnpackOptions>();
  const Shape& whole = node.input(0).shape;
  ASSIGN_OR_RETURN(const int axis, ResolveAxis(options.axis, whole.rank()));
  RETURN_IF_ERROR(RequireParts(node, options.num, "num"));
  RETURN_IF_ERROR(RequireParts(node, whole[axis], "the extent of the axis"));
  ASSIGN_OR_RETURN(const Shape shape,
                   JoinShapes(whole.slice(0, axis), whole.slice(axis + 1, whole.rank())));
  return SetEqualParts(node, {.input = 0, .axis = axis}, shape);
}

// Each tensor is a matrix whose rows span the axes before the cut one.
Status Eval(OpContext& node) {
  const auto& params = node.params<SplitParams>();
  const Tensor& input = node.input(params.input);
  const int64_t rows = input.shape.elements(0, params.axis);
  const int64_t total_width = input.shape.elements(params.axis, input.rank());
  int64_t column = 0;
  for (int i = 0; i < node.num_outputs(); ++i) {
    Tensor& output = node.output(i);
    const int64_t width = output.shape.elements(params.axis, output.rank());
    Walk walk(column, 0);
    walk.Add({rows, total_width, width});
    walk.Add({width, 1, 1});
    Copy(input, output, walk);
    column += width;
  }
  return {};
}

}  // namespace

extern const Operator kSplit = {.code = OpCode::kSplit,
                                .inputs = {2},
                                .outputs = {1, Arity::kAny},
                                .types = kWholeByteTypes,
                                .typed_input = 1,
                                .value_inputs = {0},
                                .prepare = PrepareSplit,
                                .eval = Eval};

extern const Operator kSplitV = {.code = OpCode::kSplitV,
                                 .inputs = {3},
                                 .outputs = {1, Arity::kAny},
                                 .types = kWholeByteTypes,
                                 .value_inputs = {1, 2},
                                 .prepare = PrepareSplitV,
                                 .eval = Eval};

extern const Operator kUnpack = {.code = OpCode::kUnpack,
                                 .outputs = {1, Arity::kAny},
                                 .types = kWholeByteTypes,
                                 .prepare = PrepareUnpack,
                                 .eval = Eval};

}  // namespace darter::ops
