#include "cpu/layers/sequence/matrices.h"

#include "ops/layout/transpose.h"

namespace darter::cpu {
namespace {

// The strides of an axis that is absent or has one element are `unit` in a matrix.
Matrices Placed(const Lowering& lowering, ValueId id, const Shape& shape,
                const ops::Placement& placement, const Shape& batch, bool depth_is_last,
                ptrdiff_t unit) {
  const auto stride = [&](int from_end, ptrdiff_t otherwise) -> ptrdiff_t {
    const int axis = shape.rank() - 1 - from_end;
    return axis >= 0 && shape[axis] > 1 ? placement.strides[axis] : otherwise;
  };
  Matrices matrices{.id = id,
                    .tensor = &lowering.tensor(id),
                    .batch = batch,
                    .strides = {.line = stride(depth_is_last ? 1 : 0, unit),
                                .depth = stride(depth_is_last ? 0 : 1, unit)}};
  for (int axis = 0; axis < batch.rank(); ++axis) {
    matrices.along_batch.strides[axis] = stride(batch.rank() + 1 - axis, 0);
  }
  return matrices;
}

}  // namespace

Matrices Matrices::Of(const Lowering& lowering, ValueId id, const Shape& batch, bool depth_is_last,
                      Side side) {
  const Shape& shape = lowering.tensor(id).shape;
  const StageNode* producer = lowering.SoleProducer(id);
  if (producer != nullptr && producer->op->code == OpCode::kTranspose) {
    const ValueId source = producer->inputs[0];
    const ops::Placement placement =
        producer->params<ops::TransposeParams>().Source(lowering.tensor(source).shape);
    Matrices through = Placed(lowering, source, shape, placement, batch, depth_is_last, 1);
    through.absorbed = producer;
    if (through.strides.depth == 1 || (side == Side::kRight && through.strides.line == 1)) {
      return through;
    }
  }
  return Placed(lowering, id, shape, ops::Placement::In(shape), batch, depth_is_last, 1);
}

Matrices Matrices::Terms(const Lowering& lowering, ValueId id, const Shape& batch) {
  const Shape& shape = lowering.tensor(id).shape;
  return Placed(lowering, id, shape, ops::Placement::In(shape), batch, true, 0);
}

std::byte* Matrices::At(int64_t index, int64_t line) const {
  int64_t offset = line * strides.line;
  for (int axis = batch.rank() - 1; axis >= 0 && index > 0; index /= batch[axis--]) {
    offset += index % batch[axis] * along_batch.strides[axis];
  }
  return static_cast<std::byte*>(tensor->data) + offset * (BitsOf(tensor->type) / 8);
}

void Matrices::AddTo(Step& step) const {
  step.reads.push_back(id);
  if (absorbed != nullptr) step.model_nodes.push_back(absorbed->model_node);
}

}  // namespace darter::cpu
