// BATCH_MATMUL multiplies the matrices in the last two axes, and broadcasts the other axes.

#include "ops/elementwise/broadcast.h"
#include "ops/linear/layer.h"
#include "ops/linear/matmul.h"

namespace darter::ops {
namespace {

Shape LeadingAxes(const Shape& shape, int rank) {
  Shape batch = Shape::Filled(rank - shape.rank(), 1);
  for (int axis = 0; axis < shape.rank() - 2; ++axis) batch.push_back(shape[axis]);
  return batch;
}

// Scratch holds one row of a transposed left operand, of any type, then what the Layer needs.
size_t GatheredRowBytes(const BatchMatMulParams& params) {
  return params.left_transposed ? params.depth * sizeof(float) : 0;
}

Result<BatchMatMulParams> MatchShapes(const Shape& left, const Shape& right,
                                      const BatchMatMulOptions& options) {
  REQUIRE(left.rank() >= 2 && right.rank() >= 2, "operands {} and {} must have rank 2 or more",
          left, right);
  const int rank = std::max(left.rank(), right.rank());
  BatchMatMulParams params{.left_batch = LeadingAxes(left, rank),
                           .right_batch = LeadingAxes(right, rank),
                           .rows = left[left.rank() - (options.adj_x ? 1 : 2)],
                           .depth = left[left.rank() - (options.adj_x ? 2 : 1)],
                           .columns = right[right.rank() - (options.adj_y ? 2 : 1)],
                           .left_transposed = options.adj_x,
                           .right_transposed = options.adj_y};
  const int32_t right_depth = right[right.rank() - (options.adj_y ? 1 : 2)];
  REQUIRE(params.depth == right_depth, "operands {} and {} would be summed over {} and {} elements",
          left, right, params.depth, right_depth);
  ASSIGN_OR_RETURN(params.batch, BroadcastShape(params.left_batch, params.right_batch));
  return params;
}

Status Prepare(OpContext& node) {
  const LinearOperands operands = LinearOperands::Of(node);
  const auto& [left, right, bias, output] = operands;
  const auto options = node.options<BatchMatMulOptions>();
  ASSIGN_OR_RETURN(BatchMatMulParams params, MatchShapes(left.shape, right.shape, options));
  if (left.type == DType::kInt8 && right.type == DType::kInt8 && output.type == DType::kInt32) {
    params.arithmetic.scheme = Scheme::kRawInteger;
  } else {
    ASSIGN_OR_RETURN(params.arithmetic,
                     PrepareArithmetic(node, operands,
                                       {.channel_axis = right.rank() - (options.adj_y ? 2 : 1),
                                        .asymmetric_input = options.asymmetric_quantize_inputs,
                                        .float_scale_product = true}));
  }
  RETURN_IF_ERROR(node.SetParams(params));
  RETURN_IF_ERROR(node.RequestScratch(GatheredRowBytes(params) +
                                      Layer::ScratchBytes(params.arithmetic, params.depth)));
  Shape shape = params.batch;
  shape.push_back(params.rows);
  shape.push_back(params.columns);
  return node.SetShape(0, shape);
}

const void* LeftRow(const BatchMatMulParams& params, const Tensor& left, int64_t matrix,
                    int64_t row, int8_t* scratch) {
  const size_t element = ElementBytes(left);
  const std::byte* first = left.raw().data() + matrix * params.rows * params.depth * element;
  if (!params.left_transposed) return first + row * params.depth * element;
  for (int64_t i = 0; i < params.depth; ++i) {
    CopyBytes(scratch + i * element, first + (i * params.rows + row) * element, element);
  }
  return scratch;
}

Status Eval(OpContext& node) {
  const auto& params = node.params<BatchMatMulParams>();
  const LinearOperands operands = LinearOperands::Of(node);
  if (operands.output.elements() == 0) return {};
  auto* scratch = node.scratch<int8_t>();
  Layer layer(params.arithmetic, operands, scratch + GatheredRowBytes(params));
  const int64_t depth = params.depth;
  for (const Index& at : Indices(params.batch)) {
    const int64_t left = BatchMatMulParams::MatrixAt(params.left_batch, at);
    const int64_t right =
        BatchMatMulParams::MatrixAt(params.right_batch, at) * depth * params.columns;
    const auto multiply = [&]<typename P>(const P& products) {
      layer.Emit<typename P::Sum>({0, params.columns}, [&](int64_t column, auto sums) {
        if (params.right_transposed) {
          products.AddDots(0, right + column * depth, depth, depth, sums);
          return;
        }
        for (int64_t i = 0; i < depth; ++i) {
          products.AddScaled(i, right + i * params.columns + column, sums);
        }
      });
    };
    for (int64_t row = 0; row < params.rows; ++row) {
      layer.WithSample(LeftRow(params, operands.input, left, row, scratch), depth, multiply);
    }
  }
  return {};
}

}  // namespace

extern const Operator kBatchMatmul = {
    .code = OpCode::kBatchMatmul,
    .inputs = {2},
    .types = {DType::kFloat32, DType::kFloat16, DType::kInt8, DType::kInt16},
    .prepare = Prepare,
    .eval = Eval};

}  // namespace darter::ops
