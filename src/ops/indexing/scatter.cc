// SCATTER_ND adds slices into a tensor of zeros. SPARSE_TO_DENSE sets single elements of a tensor
// that otherwise holds a default.

#include "ops/indexing/combine.h"
#include "ops/indexing/picks.h"
#include "ops/layout/outputs.h"

namespace darter::ops {
namespace {

Result<Shape> ShapeFrom(const Tensor& tensor) {
  ASSIGN_OR_RETURN(const Ints extents, Ints::Of(tensor, "the shape"));
  return extents.ToShape();
}

Status PrepareScatterNd(OpContext& node) {
  const Tensor& indices = node.input(0);
  ASSIGN_OR_RETURN(const Shape shape, ShapeFrom(node.input(2)));
  REQUIRE(indices.rank() > 0 && indices.shape.back() <= shape.rank(),
          "the last axis of indices {} must not be longer than the rank of shape {}", indices.shape,
          shape);
  const Shape tuples = indices.shape.slice(0, indices.rank() - 1);
  ASSIGN_OR_RETURN(const Shape updates,
                   JoinShapes(tuples, shape.slice(indices.shape.back(), shape.rank())));
  RETURN_IF_ERROR(RequireShape(node.input(1), updates, "the updates"));
  RETURN_IF_ERROR(PrepareOffsets(node, indices, tuples.elements()));
  return SetMovedShape(node, 0, node.input(1), shape);
}

Status EvalScatterNd(OpContext& node) {
  const Tensor& indices = node.input(0);
  Tensor& output = node.output(0);
  const int depth = indices.shape.back();
  const int64_t count = indices.shape.elements(0, indices.rank() - 1);
  const int64_t run = output.shape.elements(depth, output.rank());
  ASSIGN_OR_RETURN(const auto starts, OffsetsOfIndices(node, indices, count, output.shape, depth));
  Fill(Element{}.bytes, output);
  const Accumulator sum(Combination::kAdd, node.input(1), output);
  for (int64_t i = 0; i < count; ++i) sum.Run(i * run, starts[i], {run, 1, 1});
  return {};
}

// A scalar or a vector of indices addresses a vector.
int64_t CountOf(const Tensor& indices) {
  return indices.rank() == 2 ? indices.dim(0) : indices.elements();
}

Status PrepareSparseToDense(OpContext& node) {
  const Tensor& indices = node.input(0);
  const Tensor& values = node.input(2);
  ASSIGN_OR_RETURN(const Shape shape, ShapeFrom(node.input(1)));
  REQUIRE(indices.rank() <= 2 && shape.rank() == (indices.rank() == 2 ? indices.dim(1) : 1),
          "indices {} must have one coordinate per axis of shape {}", indices.shape, shape);
  REQUIRE(values.rank() == 0 || (values.rank() == 1 && values.dim(0) == CountOf(indices)),
          "values {} must be a scalar or have one element for each of the {} indices", values.shape,
          CountOf(indices));
  RETURN_IF_ERROR(RequireScalar(node.input(3), values.type, "the default value"));
  RETURN_IF_ERROR(PrepareOffsets(node, indices, CountOf(indices)));
  return SetMovedShape(node, 0, values, shape);
}

Status EvalSparseToDense(OpContext& node) {
  const Tensor& indices = node.input(0);
  const Tensor& values = node.input(2);
  Tensor& output = node.output(0);
  ASSIGN_OR_RETURN(const auto offsets,
                   OffsetsOfIndices(node, indices, CountOf(indices), output.shape, output.rank()));
  Fill(node.input(3).data, output);
  const size_t size = ElementBytes(output);
  const size_t step = values.rank() == 0 ? 0 : size;
  for (size_t i = 0; i < offsets.size(); ++i) {
    CopyBytes(&output.raw()[offsets[i] * size], &values.raw()[i * step], size);
  }
  return {};
}

}  // namespace

extern const Operator kScatterNd = {.code = OpCode::kScatterNd,
                                    .inputs = {3},
                                    .types = kCombinableTypes,
                                    .typed_input = 1,
                                    .value_inputs = {2},
                                    .prepare = PrepareScatterNd,
                                    .eval = EvalScatterNd};

extern const Operator kSparseToDense = {.code = OpCode::kSparseToDense,
                                        .inputs = {4},
                                        .types = kWholeByteTypes,
                                        .typed_input = 2,
                                        .value_inputs = {1},
                                        .prepare = PrepareSparseToDense,
                                        .eval = EvalSparseToDense};

}  // namespace darter::ops
