// SPACE_TO_BATCH_ND pads the spatial axes, cuts them into blocks and makes a group of batches of
// each position in a block. BATCH_TO_SPACE_ND interleaves the groups again and trims the edges.

#include "ops/layout/batch_to_space.h"

#include <algorithm>

#include "ops/layout/outputs.h"

namespace darter::ops {
namespace {

Result<BatchBlockParams> PrepareBlocks(OpContext& node, const char* margins_role) {
  const Shape& input = node.input(0).shape;
  ASSIGN_OR_RETURN(const Ints block, Ints::Of(node.input(1), "the block shape"));
  ASSIGN_OR_RETURN(const Ints margins, Ints::Of(node.input(2), margins_role));
  BatchBlockParams params;
  ASSIGN_OR_RETURN(params.block, block.ToShape());
  REQUIRE(params.block.elements() > 0, "block {} must not be empty", params.block);
  REQUIRE(block.size() < input.rank(), "block {} has too many axes for input {}", params.block,
          input);
  REQUIRE(margins.size() == 2 * block.size(), "{} need one pair per axis of block {}", margins_role,
          params.block);
  for (int64_t i = 0; i < margins.size(); ++i) {
    REQUIRE(margins[i] >= 0 && margins[i] <= INT32_MAX, "{} must be from 0 to 2147483647, not {}",
            margins_role, margins[i]);
    (i % 2 == 0 ? params.before : params.after).push_back(static_cast<int32_t>(margins[i]));
  }
  RETURN_IF_ERROR(node.SetParams(params));
  return params;
}

Status PrepareBatchToSpace(OpContext& node) {
  ASSIGN_OR_RETURN(const BatchBlockParams params, PrepareBlocks(node, "the crops"));
  Shape shape = node.input(0).shape;
  const int64_t groups = params.block.elements();
  REQUIRE(shape[0] % groups == 0, "block {} must divide the batch of input {}", params.block,
          shape);
  shape[0] = static_cast<int32_t>(shape[0] / groups);
  for (int i = 0; i < params.block.rank(); ++i) {
    const int64_t whole = int64_t{shape[i + 1]} * params.block[i];
    const int64_t kept = whole - params.before[i] - params.after[i];
    REQUIRE(kept >= 0, "crops {} and {} must fit an extent of {}", params.before[i],
            params.after[i], whole);
    ASSIGN_OR_RETURN(shape[i + 1], CheckedExtent(kept));
  }
  return SetMovedShape(node, 0, node.input(0), shape);
}

Status PrepareSpaceToBatch(OpContext& node) {
  ASSIGN_OR_RETURN(const BatchBlockParams params, PrepareBlocks(node, "the paddings"));
  Shape shape = node.input(0).shape;
  ASSIGN_OR_RETURN(const int32_t groups, CheckedExtent(params.block.elements()));
  ASSIGN_OR_RETURN(shape[0], CheckedExtent(int64_t{shape[0]} * groups));
  for (int i = 0; i < params.block.rank(); ++i) {
    const int64_t padded = int64_t{shape[i + 1]} + params.before[i] + params.after[i];
    REQUIRE(padded % params.block[i] == 0, "block {} must divide the padded extent {} of axis {}",
            params.block, padded, i + 1);
    ASSIGN_OR_RETURN(shape[i + 1], CheckedExtent(padded / params.block[i]));
  }
  return SetMovedShape(node, 0, node.input(0), shape);
}

// From the elements of `space` at one position in their blocks, to that position's batches.
Walk GroupWalk(const BatchBlockParams& params, const Index& position, const Shape& space,
               const Shape& batches) {
  Shape box = space;
  Placement from = Placement::In(space);
  Placement to = Placement::In(batches);
  to.offset = params.block.OffsetOf(position) * space[0] * to.strides[0];
  for (int i = 0; i < params.block.rank(); ++i) {
    const int axis = i + 1;
    const int64_t block = params.block[i];
    const int64_t margin = params.before[i] - position[i];
    const int64_t first_block = (margin + block - 1) / block;
    const int64_t first = first_block * block - margin;
    box[axis] = static_cast<int32_t>((space[axis] - first + block - 1) / block);
    if (box[axis] == 0) break;
    from.offset += first * from.strides[axis];
    to.offset += first_block * to.strides[axis];
    from.strides[axis] *= std::min<int64_t>(block, space[axis]);
  }
  return {box, from, to};
}

Status EvalBatchToSpace(OpContext& node) {
  const auto& params = node.params<BatchBlockParams>();
  const Tensor& input = node.input(0);
  Tensor& output = node.output(0);
  if (output.elements() == 0) return {};
  for (const Index& position : Indices(params.block)) {
    Copy(input, output, GroupWalk(params, position, output.shape, input.shape).Reversed());
  }
  return {};
}

Status EvalSpaceToBatch(OpContext& node) {
  const auto& params = node.params<BatchBlockParams>();
  const Tensor& input = node.input(0);
  Tensor& output = node.output(0);
  if (output.elements() > input.elements()) {
    ASSIGN_OR_RETURN(const Element zero, ZeroOf(output));
    Fill(zero.bytes, output);
  }
  if (input.elements() == 0) return {};
  for (const Index& position : Indices(params.block)) {
    Copy(input, output, GroupWalk(params, position, input.shape, output.shape));
  }
  return {};
}

}  // namespace

extern const Operator kBatchToSpaceNd = {.code = OpCode::kBatchToSpaceNd,
                                         .inputs = {3},
                                         .types = kWholeByteTypes,
                                         .value_inputs = {1, 2},
                                         .prepare = PrepareBatchToSpace,
                                         .eval = EvalBatchToSpace};

extern const Operator kSpaceToBatchNd = {.code = OpCode::kSpaceToBatchNd,
                                         .inputs = {3},
                                         .types = kWholeByteTypes,
                                         .value_inputs = {1, 2},
                                         .prepare = PrepareSpaceToBatch,
                                         .eval = EvalSpaceToBatch};

}  // namespace darter::ops
