#include "runtime/glue_operators.h"

#include <algorithm>

#include "ops/layout/outputs.h"

namespace darter {
namespace {

Status PrepareForward(OpContext& node) { return node.SetShape(0, node.input(0).shape); }

Status EvalForward(OpContext& node) {
  const Tensor& input = node.input(0);
  RETURN_IF_ERROR(node.SetShapeAndBytes(0, input.shape, input.bytes));
  ops::CopyBytes(node.output(0).data, input.data, input.bytes);
  return {};
}

Status PrepareWrite(OpContext& node) {
  return ops::RequireShape(node.input(1), node.input(0).shape, "an output that is a variable");
}

Status EvalWrite(OpContext& node) {
  ops::CopyBytes(node.variable(0).data, node.input(1).data, node.input(1).bytes);
  return {};
}

Status PrepareReplaceRow(OpContext& node) {
  Shape shape = node.input(0).shape;
  const Shape& rows = node.input(1).shape;
  RETURN_IF_ERROR(ops::RequireType(node.input(1), node.input(0).type, "the new rows"));
  RETURN_IF_ERROR(ops::RequireScalar(node.input(2), DType::kInt32, "the index of the row"));
  REQUIRE(shape.rank() > 0 && shape[0] > 0 && rows.rank() == shape.rank() &&
              rows.slice(1, rows.rank()) == shape.slice(1, shape.rank()),
          "{} cannot replace a row of {}", rows, shape);
  ASSIGN_OR_RETURN(shape[0], ops::CheckedExtent(int64_t{shape[0]} - 1 + rows[0]));
  return ops::SetMovedShape(node, 0, node.input(0), shape);
}

Status EvalReplaceRow(OpContext& node) {
  const std::span<const std::byte> old = node.input(0).raw();
  const Tensor& rows = node.input(1);
  const int32_t count = node.input(0).dim(0);
  const int32_t index = node.input(2).flat<int32_t>()[0];
  REQUIRE(index >= 0 && index < count, "there is no row {} among {} to replace", index, count);
  const size_t before = old.size() / count * index;
  const std::span<const std::byte> after = old.subspan(before + old.size() / count);
  std::byte* const output = node.output(0).raw().data();
  ops::CopyBytes(output, old.data(), before);
  ops::CopyBytes(output + before, rows.data, rows.bytes);
  ops::CopyBytes(output + before + rows.bytes, after.data(), after.size());
  return {};
}

Status PrepareRowWindow(OpContext& node) {
  Shape shape = node.input(0).shape;
  RETURN_IF_ERROR(ops::RequireScalar(node.input(1), DType::kInt32, "the loop's counter"));
  REQUIRE(shape.rank() > 0 && shape[0] > 0, "a tensor of shape {} has no rows", shape);
  shape[0] = RowWindow::Around(0, shape[0]).size;
  return node.SetShape(0, shape);
}

Status EvalRowWindow(OpContext& node) {
  const Tensor& sequence = node.input(0);
  const RowWindow window = RowWindow::Around(node.input(1).flat<int32_t>()[0], sequence.dim(0));
  ops::CopyBytes(node.output(0).data,
                 sequence.raw().data() + sequence.bytes / sequence.dim(0) * window.first,
                 node.output(0).bytes);
  return {};
}

Status PrepareGatherProducts(OpContext& node) {
  const Tensor& products = node.input(0);
  const int32_t rows = RowWindow::Around(0, node.input(1).dim(0)).size;
  REQUIRE(products.dim(0) % rows == 0,
          "a row of {} is not an input for the FULLY_CONNECTED that follows", node.input(1).shape);
  return node.SetShape(0, {products.dim(0) / rows, products.dim(1)});
}

Status EvalGatherProducts(OpContext& node) {
  const int32_t count = node.input(1).dim(0);
  const int32_t index = node.input(2).flat<int32_t>()[0];
  REQUIRE(index >= 0 && index < count, "there is no row {} among {}", index, count);
  const size_t bytes = node.output(0).bytes;
  const size_t row = index - RowWindow::Around(index, count).first;
  ops::CopyBytes(node.output(0).data, node.input(0).raw().data() + row * bytes, bytes);
  return {};
}

}  // namespace

// Windows are of one size, so that one stage serves all, and the last overlaps by a few rows.
RowWindow RowWindow::Around(int32_t index, int32_t count) {
  constexpr int32_t kMostRows = 64;
  const int32_t size = (count - 1) / ((count - 1) / kMostRows + 1) + 1;
  return {std::clamp(index / size * size, 0, count - size), size};
}

const Operator kForward = {.custom_name = "FORWARD",
                           .traits = {OpTrait::kView},
                           .prepare = PrepareForward,
                           .eval = EvalForward};

const Operator kWriteVariableTensor = {.custom_name = "WRITE_VARIABLE_TENSOR",
                                       .inputs = {2},
                                       .outputs = {0},
                                       .variable_inputs = {0},
                                       .prepare = PrepareWrite,
                                       .eval = EvalWrite};

const Operator kReplaceRow = {.custom_name = "REPLACE_ROW",
                              .inputs = {3},
                              .in_place = {0},
                              .prepare = PrepareReplaceRow,
                              .eval = EvalReplaceRow};

const Operator kRowWindow = {
    .custom_name = "ROW_WINDOW", .inputs = {2}, .prepare = PrepareRowWindow, .eval = EvalRowWindow};

const Operator kGatherProducts = {.custom_name = "GATHER_PRODUCTS",
                                  .inputs = {3},
                                  .shape_inputs = {1},
                                  .prepare = PrepareGatherProducts,
                                  .eval = EvalGatherProducts};

}  // namespace darter
