// MATRIX_DIAG makes diagonal matrices of vectors. MATRIX_SET_DIAG replaces the diagonals of
// matrices.

#include <algorithm>

#include "ops/layout/outputs.h"

namespace darter::ops {
namespace {

void SetDiagonals(const Tensor& diagonals, Tensor& matrices) {
  const int64_t length = diagonals.shape.back();
  const int rank = matrices.rank();
  Walk walk(0, 0);
  walk.Add({matrices.shape.elements(0, rank - 2), length, matrices.shape.elements(rank - 2, rank)});
  walk.Add({length, 1, int64_t{matrices.shape.back()} + 1});
  Copy(diagonals, matrices, walk);
}

Status PrepareDiag(OpContext& node) {
  const Shape& vectors = node.input(0).shape;
  REQUIRE(vectors.rank() >= 1, "the input must not be a scalar");
  ASSIGN_OR_RETURN(const Shape shape, JoinShapes(vectors, {vectors.back()}));
  return SetMovedShape(node, 0, node.input(0), shape);
}

Status EvalDiag(OpContext& node) {
  ASSIGN_OR_RETURN(const Element zero, ZeroOf(node.output(0)));
  Fill(zero.bytes, node.output(0));
  SetDiagonals(node.input(0), node.output(0));
  return {};
}

Status PrepareSetDiag(OpContext& node) {
  const Tensor& input = node.input(0);
  REQUIRE(input.rank() >= 2, "the input must have at least two axes, not shape {}", input.shape);
  Shape diagonals = input.shape.slice(0, input.rank() - 1);
  diagonals.back() = std::min(diagonals.back(), input.shape.back());
  RETURN_IF_ERROR(RequireShape(node.input(1), diagonals, "the diagonal"));
  RETURN_IF_ERROR(RequireType(node.input(1), input.type, "the diagonal"));
  return SetMovedShape(node, 0, input, input.shape);
}

Status EvalSetDiag(OpContext& node) {
  Tensor& output = node.output(0);
  CopyBytes(output.data, node.input(0).data, output.bytes);
  SetDiagonals(node.input(1), output);
  return {};
}

}  // namespace

extern const Operator kMatrixDiag = {.code = OpCode::kMatrixDiag,
                                     .types = kWholeByteTypes,
                                     .prepare = PrepareDiag,
                                     .eval = EvalDiag};

extern const Operator kMatrixSetDiag = {.code = OpCode::kMatrixSetDiag,
                                        .inputs = {2},
                                        .types = kWholeByteTypes,
                                        .in_place = {0},
                                        .prepare = PrepareSetDiag,
                                        .eval = EvalSetDiag};

}  // namespace darter::ops
