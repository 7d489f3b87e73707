// DEPTH_TO_SPACE spreads the channels of each pixel over a square block of pixels, and
// SPACE_TO_DEPTH gathers them again.

#include "ops/layout/outputs.h"

namespace darter::ops {
namespace {

Status CheckInput(const Tensor& input, int32_t block) {
  REQUIRE(block > 0, "the block size must be positive, not {}", block);
  return RequireRank(input, 4, "the input");
}

Status PrepareDepthToSpace(OpContext& node) {
  const int32_t block = node.options<DepthToSpaceOptions>().block_size;
  RETURN_IF_ERROR(CheckInput(node.input(0), block));
  Shape shape = node.input(0).shape;
  REQUIRE(shape[3] % (int64_t{block} * block) == 0,
          "the square of block size {} must divide the channels of input {}", block, shape);
  ASSIGN_OR_RETURN(shape[1], CheckedExtent(int64_t{shape[1]} * block));
  ASSIGN_OR_RETURN(shape[2], CheckedExtent(int64_t{shape[2]} * block));
  shape[3] = shape[3] / block / block;
  return SetMovedShape(node, 0, node.input(0), shape);
}

Status PrepareSpaceToDepth(OpContext& node) {
  const int32_t block = node.options<SpaceToDepthOptions>().block_size;
  RETURN_IF_ERROR(CheckInput(node.input(0), block));
  Shape shape = node.input(0).shape;
  REQUIRE(shape[1] % block == 0 && shape[2] % block == 0,
          "block size {} must divide the height and width of input {}", block, shape);
  for (const int axis : {1, 2}) {
    shape[axis] /= block;
    ASSIGN_OR_RETURN(shape[3], CheckedExtent(int64_t{shape[3]} * block));
  }
  return SetMovedShape(node, 0, node.input(0), shape);
}

// From [row, column, row in block, run] to [row, row in block, column, run], where a run is one row
// of a block.
Walk DeepToWide(const Shape& deep, int64_t block) {
  const int64_t columns = deep[2];
  const int64_t depth = deep[3];
  const int64_t run = depth / block;
  Walk walk(0, 0);
  walk.Add({deep.elements(0, 2), columns * depth, columns * depth});
  walk.Add({block, run, columns * run});
  walk.Add({columns, depth, run});
  walk.Add({run, 1, 1});
  return walk;
}

Status EvalDepthToSpace(OpContext& node) {
  const int32_t block = node.options<DepthToSpaceOptions>().block_size;
  Copy(node.input(0), node.output(0), DeepToWide(node.input(0).shape, block));
  return {};
}

Status EvalSpaceToDepth(OpContext& node) {
  const int32_t block = node.options<SpaceToDepthOptions>().block_size;
  Copy(node.input(0), node.output(0), DeepToWide(node.output(0).shape, block).Reversed());
  return {};
}

}  // namespace

extern const Operator kDepthToSpace = {.code = OpCode::kDepthToSpace,
                                       .types = kWholeByteTypes,
                                       .prepare = PrepareDepthToSpace,
                                       .eval = EvalDepthToSpace};

extern const Operator kSpaceToDepth = {.code = OpCode::kSpaceToDepth,
                                       .types = kWholeByteTypes,
                                       .prepare = PrepareSpaceToDepth,
                                       .eval = EvalSpaceToDepth};

}  // namespace darter::ops
