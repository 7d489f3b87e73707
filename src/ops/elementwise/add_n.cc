// ADD_N sums tensors of one shape, in order.

#include "ops/elementwise/unary.h"

namespace darter::ops {
namespace {

using Types = TypeList<float, int32_t>;

Status Prepare(OpContext& node) {
  for (int i = 1; i < node.num_inputs(); ++i) {
    RETURN_IF_ERROR(RequireType(node.input(i), node.input(0).type, "every input"));
    RETURN_IF_ERROR(RequireShape(node.input(i), node.input(0).shape, "every input"));
  }
  return PrepareUnary(node);
}

Status Eval(OpContext& node) {
  Tensor& output = node.output(0);
  CopyBytes(output.data, node.input(0).data, output.bytes);
  return Types::Visit(output.type, [&]<typename T>(T) {
    for (int i = 1; i < node.num_inputs(); ++i) {
      const T* term = Elements<T>(node.input(i));
      for (T& sum : output.flat<T>()) sum = kPlus(sum, *term++);
    }
  });
}

}  // namespace

extern const Operator kAddN = {.code = OpCode::kAddN,
                               .inputs = {1, Arity::kAny},
                               .types = Types::kSet,
                               .prepare = Prepare,
                               .eval = Eval};

}  // namespace darter::ops
