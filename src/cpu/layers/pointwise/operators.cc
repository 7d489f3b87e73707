#include "cpu/layers/pointwise/operators.h"

#include "ops/elementwise/arithmetic.h"

namespace darter::cpu {

ops::Bounds<float> ActivationOf(const StageNode& node) {
  switch (node.op->code) {
    case OpCode::kAdd:
    case OpCode::kSub:
      return node.params<ops::AddParams>().real_bounds;
    case OpCode::kMul:
    case OpCode::kDiv:
      return node.params<ops::MulParams>().real_bounds;
    default:
      return kUnbounded;
  }
}

std::optional<float> ScalarOf(const Lowering& lowering, ValueId id) {
  const Tensor* constant = lowering.Constant(id);
  if (constant == nullptr || constant->type != DType::kFloat32 || constant->elements() != 1) {
    return {};
  }
  return constant->flat<float>()[0];
}

}  // namespace darter::cpu
