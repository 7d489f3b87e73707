// TRANSPOSE(TRANSPOSE(x))        =>  one TRANSPOSE
// TRANSPOSE(f(TRANSPOSE(x), c))  =>  f(x, TRANSPOSE(c)), for an elementwise f and inverse orders
// A TRANSPOSE that keeps the order of the elements becomes a RESHAPE.
// Models that were converted from channels-first frameworks are full of these.

#include <algorithm>
#include <utility>

#include "base/check.h"
#include "cpu/passes/elementwise.h"
#include "cpu/passes/passes.h"
#include "cpu/passes/rewriter.h"
#include "ops/layout/transpose.h"

namespace darter::cpu {
namespace {

constexpr int kDeepest = 6;

Index OrderOf(const StageNode& transpose) {
  return transpose.params<ops::TransposeParams>().permutation;
}

// Of a TRANSPOSE of the result of `first`.
Index Composed(const StageNode& first, Index order) {
  for (int i = 0; i < order.rank(); ++i) order[i] = OrderOf(first)[order[i]];
  return order;
}

bool KeepsElements(const Shape& shape, const Index& order) {
  int32_t previous = 0;
  return std::ranges::all_of(order, [&](int32_t axis) {
    return shape[axis] == 1 || std::exchange(previous, axis) <= axis;
  });
}

class Canceller {
 public:
  Canceller(Rewriter& rewriter, const Index& order) : rewriter_(rewriter), order_(order) {}

  // Whether `id` can be had in the new order without moving any element as the model runs.
  bool IsFree(ValueId id, int depth = 0) const {
    const Tensor& tensor = rewriter_.tensor(id);
    if (tensor.quantization.per_channel() || BitsOf(tensor.type) < 8) return false;
    if (const StageNode* inner = Transposer(id)) {
      return KeepsElements(rewriter_.tensor(inner->inputs[0]).shape, Composed(*inner, order_));
    }
    if (rewriter_.IsConstant(id) || KeepsElements(Widened(id), order_)) return true;
    const StageNode* node = rewriter_.SoleProducer(id);
    return node != nullptr && depth < kDeepest && IsElementwise(rewriter_.stage(), *node) &&
           std::ranges::all_of(node->inputs, [&](ValueId in) { return IsFree(in, depth + 1); });
  }

  const StageNode* Transposer(ValueId id) const {
    const StageNode* node = rewriter_.Producer(id);
    const bool fits = node != nullptr && node->op->code == OpCode::kTranspose &&
                      rewriter_.tensor(id).rank() == order_.rank() && rewriter_.KeepsValues(*node);
    return fits ? node : nullptr;
  }

  // For an `id` that is free or has a transposer.
  Result<ValueId> Reorder(ValueId id, ValueId output = kOmitted) const {
    if (const StageNode* inner = Transposer(id)) {
      const ValueId source = inner->inputs[0];
      return Transpose(source, rewriter_.tensor(source).shape, Composed(*inner, order_), output);
    }
    if (rewriter_.IsConstant(id) || KeepsElements(Widened(id), order_)) {
      return Transpose(id, Widened(id), order_, output);
    }
    StageNode node = *rewriter_.SoleProducer(id);
    for (ValueId& input : node.inputs) {
      ASSIGN_OR_RETURN(input, Reorder(input));
    }
    return rewriter_.Add(std::move(node), output);
  }

 private:
  Shape Widened(ValueId id) const {
    const Shape& shape = rewriter_.tensor(id).shape;
    Shape widened = Shape::Filled(order_.rank() - shape.rank(), 1);
    for (const int32_t extent : shape) widened.push_back(extent);
    return widened;
  }

  // Of `id`, seen as having `shape`.
  Result<ValueId> Transpose(ValueId id, const Shape& shape, const Index& order,
                            ValueId output) const {
    const bool keeps = KeepsElements(shape, order);
    Shape wanted = shape;
    for (int i = 0; i < order.rank() && keeps; ++i) wanted[i] = shape[order[i]];
    if (keeps && output != kOmitted) return rewriter_.Reshape(id, wanted, output);
    if (wanted != rewriter_.tensor(id).shape) {
      ASSIGN_OR_RETURN(id, rewriter_.Reshape(id, wanted));
    }
    if (keeps) return id;
    return rewriter_.Move(OpCode::kTranspose, id, {order.rank()}, {order.begin(), order.end()},
                          output);
  }

  Rewriter& rewriter_;
  Index order_;
};

Status Cancel(Rewriter& rewriter, const StageNode& node) {
  const ValueId input = node.inputs[0];
  const Tensor& tensor = rewriter.tensor(input);
  if (tensor.rank() == 0 || tensor.elements() == 0 || !rewriter.KeepsValues(node) ||
      BitsOf(tensor.type) < 8) {
    return {};
  }
  const Canceller canceller(rewriter, OrderOf(node));
  const bool joins = canceller.Transposer(input) != nullptr && rewriter.SoleProducer(input);
  if (!joins && !canceller.IsFree(input)) return {};
  return canceller.Reorder(input, node.outputs[0]).status();
}

}  // namespace

Status CancelTransposes(Stage& stage) {
  return Rewriter::Apply(stage, {OpCode::kTranspose}, Cancel);
}

}  // namespace darter::cpu
