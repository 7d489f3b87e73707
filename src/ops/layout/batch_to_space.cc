// BATCH_TO_SPACE_ND interleaves groups of batches along the spatial axes, then trims the edges.

#include "ops/operands.h"

namespace darter::ops {
namespace {

struct Blocks {
  Shape size;
  Index crop_before;
};

Status Prepare(OpContext& node) {
  Shape shape = node.input(0).shape;
  RETURN_IF_ERROR(RequireType(node.output(0), node.input(0).type, "the output"));
  ASSIGN_OR_RETURN(const Ints sizes, Ints::Of(node.input(1), "the block shape"));
  ASSIGN_OR_RETURN(const Ints crops, Ints::Of(node.input(2), "the crops"));
  Blocks blocks;
  ASSIGN_OR_RETURN(blocks.size, sizes.ToShape());
  REQUIRE(sizes.size() < shape.rank(), "block {} has too many axes for input {}", blocks.size,
          shape);
  REQUIRE(crops.size() == 2 * sizes.size(), "block {} needs one pair of crops per axis",
          blocks.size);
  const int64_t groups = blocks.size.elements();
  REQUIRE(groups > 0 && shape[0] % groups == 0, "block {} must divide the batch of input {}",
          blocks.size, shape);
  shape[0] = static_cast<int32_t>(shape[0] / groups);
  for (int64_t i = 0; i < sizes.size(); ++i) {
    const int axis = static_cast<int>(i) + 1;
    const int64_t before = crops[2 * i];
    const int64_t after = crops[2 * i + 1];
    ASSIGN_OR_RETURN(const int32_t whole, CheckedExtent(shape[axis] * sizes[i]));
    REQUIRE(before >= 0 && after >= 0 && before <= whole - after,
            "crops {} and {} must be non-negative and fit an extent of {}", before, after, whole);
    shape[axis] = static_cast<int32_t>(whole - before - after);
    blocks.crop_before.push_back(static_cast<int32_t>(before));
  }
  RETURN_IF_ERROR(node.SetParams(blocks));
  return node.SetShape(0, shape);
}

Status Eval(OpContext& node) {
  const auto& blocks = node.params<Blocks>();
  const Tensor& input = node.input(0);
  Tensor& output = node.output(0);
  const int moved_axes = 1 + blocks.size.rank();
  const Shape sources = input.shape.slice(0, moved_axes);
  const size_t run = input.shape.elements(moved_axes, input.rank()) * ElementBytes(input);
  std::byte* target = output.raw().data();
  for (const Index& to : Indices(output.shape.slice(0, moved_axes))) {
    Index from = to;
    int32_t group = 0;  // The row-major position within the block selects the group of batches.
    for (int i = 0; i < blocks.size.rank(); ++i) {
      const int32_t uncropped = to[i + 1] + blocks.crop_before[i];
      from[i + 1] = uncropped / blocks.size[i];
      group = group * blocks.size[i] + uncropped % blocks.size[i];
    }
    from[0] += group * output.dim(0);
    CopyBytes(target, input.raw().data() + sources.OffsetOf(from) * run, run);
    target += run;
  }
  return {};
}

}  // namespace

extern const Operator kBatchToSpaceNd = {.code = OpCode::kBatchToSpaceNd,
                                         .inputs = {3},
                                         .types = kWholeByteTypes,
                                         .value_inputs = {1, 2},
                                         .prepare = Prepare,
                                         .eval = Eval};

}  // namespace darter::ops
