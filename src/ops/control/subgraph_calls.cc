// Operators that run other subgraphs. Values are handed over by sharing them, never by copying.

#include "exec/services.h"
#include "ops/layout/outputs.h"
#include "ops/param_span.h"

namespace darter::ops {
namespace {

// Checks the subgraph's inputs against the node's from `first` on, and gives them those shapes.
Result<Subroutine*> PrepareArguments(OpContext& node, int32_t subgraph, int first) {
  ASSIGN_OR_RETURN(Subroutine * callee, node.services().FindSubroutine(subgraph));
  REQUIRE(std::ssize(callee->inputs()) == node.num_inputs() - first,
          "subgraph {} takes {} inputs, not {}", subgraph, callee->inputs().size(),
          node.num_inputs() - first);
  for (int i = first; i < node.num_inputs(); ++i) {
    Tensor& parameter = *callee->inputs()[i - first];
    REQUIRE(parameter.type == node.input(i).type, "input {} is {}, but subgraph {} takes {}", i,
            node.input(i).type, subgraph, parameter.type);
    parameter.shape = node.input(i).shape;
  }
  return callee;
}

// The same, and checks its outputs against the node's.
Result<Subroutine*> PrepareCall(OpContext& node, int32_t subgraph, int first) {
  ASSIGN_OR_RETURN(Subroutine * callee, PrepareArguments(node, subgraph, first));
  REQUIRE(std::ssize(callee->outputs()) == node.num_outputs(),
          "subgraph {} gives {} outputs, not {}", subgraph, callee->outputs().size(),
          node.num_outputs());
  for (int i = 0; i < node.num_outputs(); ++i) {
    REQUIRE(callee->outputs()[i]->type == node.output(i).type,
            "output {} is {}, but subgraph {} gives {}", i, node.output(i).type, subgraph,
            callee->outputs()[i]->type);
  }
  return callee;
}

// Runs `callee` on the inputs that it holds, and moves its results to the node's outputs.
Status RunIntoOutputs(OpContext& node, Subroutine& callee) {
  Services& services = node.services();
  RETURN_IF_ERROR(callee.Run());
  const std::span<Tensor* const> results = callee.outputs();
  for (int i = 0; i < node.num_outputs(); ++i) {
    RETURN_IF_ERROR(services.Share(*results[i], node.output(i)));
  }
  for (const Tensor* result : results) services.Release(*result);
  return {};
}

void ReleaseInputs(OpContext& node) {
  for (int i = 0; i < node.num_inputs(); ++i) node.services().Release(node.input(i));
}

// IF, STABLEHLO_CASE and STABLEHLO_COMPOSITE run one of some subgraphs.

struct Branches {
  ParamSpan<const int32_t> subgraphs;
  int first_argument;
};

Status PrepareBranches(OpContext& node, std::span<const int32_t> subgraphs, int first_argument) {
  REQUIRE(!subgraphs.empty(), "it needs at least one branch");
  ASSIGN_OR_RETURN(const std::span<int32_t> kept, node.NewArray<int32_t>(subgraphs.size()));
  bool alike = true;
  for (size_t branch = 0; branch < subgraphs.size(); ++branch) {
    kept[branch] = subgraphs[branch];
    ASSIGN_OR_RETURN(Subroutine * callee, PrepareCall(node, subgraphs[branch], first_argument));
    alike = alike && callee->InferShapes();
    for (int i = 0; alike && i < node.num_outputs(); ++i) {
      const Shape& shape = callee->outputs()[i]->shape;
      if (branch == 0) node.output(i).shape = shape;
      alike = node.output(i).shape == shape;
    }
  }
  for (int i = 0; alike && i < node.num_outputs(); ++i) {
    node.services().ExpectShape(node.output(i), node.output(i).shape);
  }
  return node.SetParams(Branches{kept, first_argument});
}

Status RunBranch(OpContext& node, size_t branch) {
  const auto& [subgraphs, first] = node.params<Branches>();
  ASSIGN_OR_RETURN(Subroutine * callee, node.services().FindSubroutine(subgraphs[branch]));
  const std::span<Tensor* const> parameters = callee->inputs();
  for (int i = first; i < node.num_inputs(); ++i) {
    RETURN_IF_ERROR(node.services().Share(node.input(i), *parameters[i - first]));
  }
  ReleaseInputs(node);
  return RunIntoOutputs(node, *callee);
}

Status PrepareIf(OpContext& node) {
  RETURN_IF_ERROR(RequireScalar(node.input(0), DType::kBool, "the condition"));
  const auto options = node.options<IfOptions>();
  const int32_t subgraphs[] = {options.then_subgraph, options.else_subgraph};
  return PrepareBranches(node, subgraphs, 1);
}

bool IsTrue(const Tensor& condition) { return condition.raw()[0] != std::byte{0}; }

Status EvalIf(OpContext& node) { return RunBranch(node, IsTrue(node.input(0)) ? 0 : 1); }

Status PrepareCase(OpContext& node) {
  RETURN_IF_ERROR(RequireScalar(node.input(0), DType::kInt32, "the index"));
  return PrepareBranches(node, node.options<StablehloCaseOptions>().branch_subgraphs, 1);
}

// An index that is out of range picks the last branch.
Status EvalCase(OpContext& node) {
  const auto index = static_cast<uint32_t>(node.input(0).flat<int32_t>()[0]);
  const size_t last = node.params<Branches>().subgraphs.size() - 1;
  return RunBranch(node, index < last ? index : last);
}

Status PrepareComposite(OpContext& node) {
  const int32_t subgraph = node.options<StablehloCompositeOptions>().decomposition_subgraph;
  return PrepareBranches(node, {&subgraph, 1}, 0);
}

Status EvalComposite(OpContext& node) { return RunBranch(node, 0); }

// WHILE keeps the loop's values in its outputs between calls.

struct Loop {
  int32_t condition;
  int32_t body;
};

template <typename LoopOptions>
Status PrepareWhile(OpContext& node) {
  const auto options = node.options<LoopOptions>();
  REQUIRE(node.num_inputs() == node.num_outputs(), "it needs as many outputs as its {} inputs",
          node.num_inputs());
  for (int i = 0; i < node.num_inputs(); ++i) {
    RETURN_IF_ERROR(RequireType(node.output(i), node.input(i).type, "each output"));
  }
  ASSIGN_OR_RETURN(Subroutine * condition, PrepareArguments(node, options.cond_subgraph, 0));
  REQUIRE(condition->outputs().size() == 1 && condition->outputs()[0]->type == DType::kBool,
          "the condition, subgraph {}, must give one bool", options.cond_subgraph);
  condition->InferShapes();
  ASSIGN_OR_RETURN(Subroutine * body, PrepareCall(node, options.body_subgraph, 0));
  bool invariant = body->InferShapes();
  for (int i = 0; i < node.num_inputs(); ++i) {
    invariant &= body->outputs()[i]->shape == node.input(i).shape;
  }
  for (int i = 0; invariant && i < node.num_inputs(); ++i) {
    node.services().ExpectShape(node.output(i), node.input(i).shape);
  }
  return node.SetParams(Loop{options.cond_subgraph, options.body_subgraph});
}

Status ShareOutputsWith(OpContext& node, Subroutine& callee) {
  const std::span<Tensor* const> parameters = callee.inputs();
  for (int i = 0; i < node.num_outputs(); ++i) {
    RETURN_IF_ERROR(node.services().Share(node.output(i), *parameters[i]));
  }
  return {};
}

// Of a condition with several elements, the first decides.
Result<bool> GoesOn(OpContext& node, Subroutine& condition) {
  RETURN_IF_ERROR(ShareOutputsWith(node, condition));
  RETURN_IF_ERROR(condition.Run());
  const Tensor& answer = *condition.outputs()[0];
  REQUIRE(answer.bytes != 0, "the condition gave a tensor of shape {}, with no value",
          answer.shape);
  const bool goes_on = IsTrue(answer);
  node.services().Release(answer);
  return goes_on;
}

Status EvalWhile(OpContext& node) {
  const auto& loop = node.params<Loop>();
  ASSIGN_OR_RETURN(Subroutine * condition, node.services().FindSubroutine(loop.condition));
  ASSIGN_OR_RETURN(Subroutine * body, node.services().FindSubroutine(loop.body));
  for (int i = 0; i < node.num_inputs(); ++i) {
    RETURN_IF_ERROR(node.services().Share(node.input(i), node.output(i)));
  }
  ReleaseInputs(node);
  while (true) {
    ASSIGN_OR_RETURN(const bool goes_on, GoesOn(node, *condition));
    if (!goes_on) break;
    RETURN_IF_ERROR(ShareOutputsWith(node, *body));
    for (int i = 0; i < node.num_outputs(); ++i) node.services().Release(node.output(i));
    RETURN_IF_ERROR(RunIntoOutputs(node, *body));
  }
  body->EndLoop();
  return {};
}

// CALL_ONCE runs a subgraph once per interpreter, however many nodes name it.

struct Once {
  int32_t subgraph;
  int32_t flag;
};

Status PrepareCallOnce(OpContext& node) {
  const int32_t subgraph = node.options<CallOnceOptions>().init_subgraph;
  RETURN_IF_ERROR(PrepareCall(node, subgraph, 0).status());
  Once once{.subgraph = subgraph, .flag = 0};
  ASSIGN_OR_RETURN(
      once.flag, node.services().ResourceId({.kind = ResourceKind::kOnceFlag, .number = subgraph}));
  return node.SetParams(once);
}

Status EvalCallOnce(OpContext& node) {
  const auto& once = node.params<Once>();
  ASSIGN_OR_RETURN(Tensor * done, node.services().FindResource(once.flag, ResourceKind::kOnceFlag));
  if (done->data != nullptr) return {};
  ASSIGN_OR_RETURN(Subroutine * init, node.services().FindSubroutine(once.subgraph));
  RETURN_IF_ERROR(init->Run());
  done->shape = {0};
  return node.services().MakeWritable(*done, 0);
}

constexpr Arity kAnyCount = {0, Arity::kAny};
constexpr Arity kSelectorAndMore = {1, Arity::kAny};
constexpr SmallSet<OpTrait> kCallTraits = {OpTrait::kSizedInEval, OpTrait::kSideEffects};

constexpr Operator Caller(OpCode code, Arity inputs, Arity outputs, Status (*prepare)(OpContext&),
                          Status (*eval)(OpContext&)) {
  return {.code = code,
          .inputs = inputs,
          .outputs = outputs,
          .traits = kCallTraits,
          .prepare = prepare,
          .eval = eval};
}

}  // namespace

extern const Operator kIf = Caller(OpCode::kIf, kSelectorAndMore, kAnyCount, PrepareIf, EvalIf);
extern const Operator kStablehloCase =
    Caller(OpCode::kStablehloCase, kSelectorAndMore, kAnyCount, PrepareCase, EvalCase);
extern const Operator kStablehloComposite =
    Caller(OpCode::kStablehloComposite, kAnyCount, kAnyCount, PrepareComposite, EvalComposite);
extern const Operator kWhile =
    Caller(OpCode::kWhile, kAnyCount, kAnyCount, PrepareWhile<WhileOptions>, EvalWhile);
extern const Operator kStablehloWhile = Caller(OpCode::kStablehloWhile, kAnyCount, kAnyCount,
                                               PrepareWhile<StablehloWhileOptions>, EvalWhile);
extern const Operator kCallOnce =
    Caller(OpCode::kCallOnce, {0}, {0}, PrepareCallOnce, EvalCallOnce);

}  // namespace darter::ops
