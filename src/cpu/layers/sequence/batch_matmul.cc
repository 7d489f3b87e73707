// BATCH_MATMUL whose second operand is not one constant matrix.

#include <algorithm>
#include <utility>

#include "cpu/kernels/float_map.h"
#include "cpu/layers/pointwise/map.h"
#include "cpu/layers/pointwise/operators.h"
#include "cpu/layers/rules.h"
#include "cpu/layers/sequence/items.h"
#include "cpu/layers/sequence/matrices.h"
#include "cpu/layers/sequence/short_product.h"
#include "ops/linear/matmul.h"

namespace darter::cpu {
namespace {

// An item is one row of the output.
template <typename Product>
Items RowsOf(const ops::BatchMatMulParams& params, const Matrices& left, const Matrices& right,
             const Tensor& output, Product product) {
  Items items{.count = params.batch.elements() * params.rows,
              .cycles = product.cycles() * static_cast<double>(params.batch.elements()),
              .scratch_bytes = product.scratch_bytes()};
  items.run = [&params, &output, left, right, product = std::move(product)](
                  int64_t item, int64_t end, std::byte* scratch) {
    const int64_t row_bytes = int64_t{params.columns} * BitsOf(output.type) / 8;
    MatrixProduct::Call call{.depth = params.depth, .columns = params.columns};
    for (; item < end; item += call.rows) {
      const int64_t matrix = item / params.rows;
      const int64_t row = item % params.rows;
      if (const std::byte* next = right.At(matrix); next != call.right) {
        product.SetRight(call.right = next, scratch);
      }
      call.left = left.At(matrix, row);
      call.output = static_cast<std::byte*>(output.data) + item * row_bytes;
      call.rows = static_cast<int32_t>(
          std::min({int64_t{product.rows_at_once()}, params.rows - row, end - item}));
      product.Multiply(call, scratch);
    }
  };
  return items;
}

}  // namespace

Result<bool> LowerBatchMatMul(Lowering& lowering, const StageNode& node) {
  if (node.op->code != OpCode::kBatchMatmul) return false;
  const auto& params = node.params<ops::BatchMatMulParams>();
  const ops::Arithmetic& arithmetic = params.arithmetic;
  const DType left_type = lowering.tensor(node.inputs[0]).type;
  const DType right_type = lowering.tensor(node.inputs[1]).type;
  const bool real = arithmetic.scheme == ops::Scheme::kFloat;
  const bool shorts = left_type == DType::kInt16 && BitsOf(right_type) >= 8 &&
                      arithmetic.input_zero_point == 0 && arithmetic.weights_zero_point == 0;
  const bool bytes = right_type == DType::kInt8 && left_type != DType::kInt16 &&
                     arithmetic.scheme != ops::Scheme::kRawInteger;
  if (!real && !shorts && !bytes) return false;

  // A column times a row is a broadcast.
  if (real && params.depth == 1 && !params.left_transposed && !params.right_transposed &&
      EmitElementwise(lowering, node.inputs, node.outputs[0],
                      Bind(FloatMapKernelsAt(lowering.isa()).mul, kUnbounded))) {
    return true;
  }

  using enum Matrices::Side;
  const auto left =
      Matrices::Of(lowering, node.inputs[0], params.batch, !params.left_transposed, kLeft);
  const auto right =
      Matrices::Of(lowering, node.inputs[1], params.batch, params.right_transposed, kRight);
  const Tensor& output = lowering.tensor(node.outputs[0]);
  Step step{.model_nodes = {node.model_node},
            .multiply_adds = output.elements() * params.depth,
            .integer = !real,
            .writes = node.outputs};
  left.AddTo(step);
  right.AddTo(step);
  const ProductPlan plan{.rows = params.rows,
                         .depth = params.depth,
                         .columns = params.columns,
                         .left = left.strides,
                         .right = right.strides,
                         .output_stride = params.columns,
                         .arithmetic = arithmetic,
                         .output_type = output.type,
                         .right_value = &lowering.stage().values[node.inputs[1]]};
  Items items;
  if (shorts) {
    items = RowsOf(params, left, right, output, ShortProduct(plan, lowering.isa()));
  } else {
    ASSIGN_OR_RETURN(MatrixProduct product, MatrixProduct::Create(lowering, plan));
    items = RowsOf(params, left, right, output, std::move(product));
  }
  RETURN_IF_ERROR(EmitItems(lowering, std::move(step), std::move(items)));
  return true;
}

}  // namespace darter::cpu
