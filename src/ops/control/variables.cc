// Resource variables. A variable takes the type and shape of what was last assigned to it.

#include "ops/control/handles.h"

namespace darter::ops {
namespace {

constexpr TypeSet kValueTypes = kMovableTypes | TypeSet{DType::kVariant};

Status PrepareVarHandle(OpContext& node) {
  const auto options = node.options<VarHandleOptions>();
  return PrepareHandle(node, {.container = options.container, .name = options.shared_name}, {});
}

Status PrepareRead(OpContext& node) {
  // Variables seldom change their shape.
  node.services().ExpectShape(node.output(0), node.output(0).shape);
  return RequireHandle(node);
}

Status EvalRead(OpContext& node) {
  ASSIGN_OR_RETURN(const Tensor* variable, ResourceOf(node, ResourceKind::kVariable));
  REQUIRE(variable->data, "the variable is read before anything is assigned to it");
  REQUIRE(variable->type == node.output(0).type, "the variable holds {}, but the output is {}",
          variable->type, node.output(0).type);
  return node.services().Load(*variable, node.output(0));
}

Status PrepareAssign(OpContext& node) { return RequireHandle(node); }

Status EvalAssign(OpContext& node) {
  ASSIGN_OR_RETURN(Tensor * variable, ResourceOf(node, ResourceKind::kVariable));
  return node.services().Store(node.input(1), *variable);
}

}  // namespace

extern const Operator kVarHandle = {.code = OpCode::kVarHandle,
                                    .inputs = {0},
                                    .types = {DType::kResource},
                                    .typed_input = -1,
                                    .traits = {OpTrait::kSideEffects},
                                    .prepare = PrepareVarHandle,
                                    .eval = EvalHandle};

extern const Operator kReadVariable = {.code = OpCode::kReadVariable,
                                       .types = kValueTypes,
                                       .typed_input = -1,
                                       .traits = {OpTrait::kSizedInEval, OpTrait::kSideEffects},
                                       .prepare = PrepareRead,
                                       .eval = EvalRead};

extern const Operator kAssignVariable = {.code = OpCode::kAssignVariable,
                                         .inputs = {2},
                                         .outputs = {0},
                                         .types = kValueTypes,
                                         .typed_input = 1,
                                         .traits = {OpTrait::kSizedInEval, OpTrait::kSideEffects},
                                         .prepare = PrepareAssign,
                                         .eval = EvalAssign};

}  // namespace darter::ops
