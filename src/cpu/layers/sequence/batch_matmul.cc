// BATCH_MATMUL whose second operand is not one constant matrix.

#include <algorithm>
#include <array>
#include <utility>

#include "cpu/integer_math.h"
#include "cpu/layers/rules.h"
#include "cpu/layers/sequence/items.h"
#include "cpu/layers/sequence/matrix_product.h"
#include "ops/layout/transpose.h"
#include "ops/layout/walk.h"
#include "ops/linear/matmul.h"

namespace darter::cpu {
namespace {

// The matrices of an operand, read through the TRANSPOSE that computes it where that is as fast.
class Matrices {
 public:
  // `depth_is_last` is about the axes of `id`. A left operand is only quick to read along its
  // depth.
  Matrices(const Lowering& lowering, ValueId id, bool depth_is_last, bool is_left)
      : id_(id), shape_(lowering.tensor(id).shape), depth_is_last_(depth_is_last) {
    placement_ = ops::Placement::In(shape_);
    const StageNode* producer = lowering.SoleProducer(id);
    if (producer != nullptr && producer->op->code == OpCode::kTranspose) {
      Matrices through = *this;
      through.id_ = producer->inputs[0];
      through.absorbed_ = producer->model_node;
      const auto source = ops::Placement::In(lowering.tensor(through.id_).shape);
      const Index& permutation = producer->params<ops::TransposeParams>().permutation;
      for (int axis = 0; axis < shape_.rank(); ++axis) {
        through.placement_.strides[axis] = source.strides[permutation[axis]];
      }
      if (through.strides().depth == 1 || (!is_left && through.strides().line == 1)) {
        *this = through;
      }
    }
    tensor_ = &lowering.tensor(id_);
  }

  ProductPlan::Strides strides() const {
    const auto stride = [&](bool last) {
      const int axis = shape_.rank() - (last ? 1 : 2);
      return shape_[axis] == 1 ? 1 : placement_.strides[axis];
    };
    return {.line = stride(!depth_is_last_), .depth = stride(depth_is_last_)};
  }

  // From `line` on, of the matrix that takes part in product `index` of `batch`.
  const std::byte* At(const Shape& batch, int64_t index, int64_t line) const {
    int64_t offset = line * strides().line;
    for (int axis = shape_.rank() - 3, outer = batch.rank() - 1; axis >= 0; --axis, --outer) {
      if (shape_[axis] > 1) offset += index % batch[outer] * placement_.strides[axis];
      index /= batch[outer];
    }
    return tensor_->raw().data() + offset * (BitsOf(tensor_->type) / 8);
  }

  void AddTo(Step& step) const {
    step.reads.push_back(id_);
    if (absorbed_ >= 0) step.model_nodes.push_back(absorbed_);
  }

 private:
  ValueId id_;
  Shape shape_;
  bool depth_is_last_;
  ops::Placement placement_;
  const Tensor* tensor_ = nullptr;
  int32_t absorbed_ = -1;
};

}  // namespace

Result<bool> LowerBatchMatMul(Lowering& lowering, const StageNode& node) {
  if (node.op->code != OpCode::kBatchMatmul) return false;
  const auto& params = node.params<ops::BatchMatMulParams>();
  const auto is = [&](DType type) {
    return lowering.tensor(node.inputs[0]).type == type &&
           lowering.tensor(node.inputs[1]).type == type;
  };
  const bool integer = params.arithmetic.scheme == ops::Scheme::kInteger && is(DType::kInt8);
  if (!integer && !is(DType::kFloat32)) return false;

  const Matrices left(lowering, node.inputs[0], !params.left_transposed, /*is_left=*/true);
  const Matrices right(lowering, node.inputs[1], params.right_transposed, /*is_left=*/false);
  const Tensor& output = lowering.tensor(node.outputs[0]);
  ASSIGN_OR_RETURN(MatrixProduct product,
                   MatrixProduct::Create(lowering, {.rows = params.rows,
                                                    .depth = params.depth,
                                                    .columns = params.columns,
                                                    .left = left.strides(),
                                                    .right = right.strides(),
                                                    .output_stride = params.columns,
                                                    .arithmetic = params.arithmetic,
                                                    .output_type = output.type}));
  Step step{.model_nodes = {node.model_node},
            .multiply_adds = output.elements() * params.depth,
            .integer = integer,
            .writes = node.outputs};
  left.AddTo(step);
  right.AddTo(step);
  std::ranges::sort(step.model_nodes);

  // An item is one row of the output.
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
      if (const std::byte* next = right.At(params.batch, matrix, 0); next != call.right) {
        product.SetRight(call.right = next, scratch);
      }
      call.left = left.At(params.batch, matrix, row);
      call.output = static_cast<std::byte*>(output.data) + item * row_bytes;
      call.rows = static_cast<int32_t>(
          std::min({int64_t{product.rows_at_once()}, params.rows - row, end - item}));
      product.Multiply(call, scratch);
    }
  };
  RETURN_IF_ERROR(EmitItems(lowering, std::move(step), std::move(items)));
  return true;
}

}  // namespace darter::cpu
