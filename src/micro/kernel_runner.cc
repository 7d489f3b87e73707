#include "darter/micro_kernel_runner.h"
#include "micro/eval_context.h"
#include "micro/prepare_context.h"
#include "micro/static_services.h"

namespace darter::micro {
namespace {

class NoServices final : public StaticServices {};

Status CheckInputs(std::span<Tensor* const> inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] == nullptr) continue;
    ASSIGN_OR_RETURN(const size_t bytes, ByteSize(inputs[i]->type, inputs[i]->shape));
    REQUIRE(inputs[i]->bytes == bytes, "input {} has {} bytes, but {} {} takes {}", i,
            inputs[i]->bytes, inputs[i]->type, inputs[i]->shape, bytes);
  }
  return {};
}

}  // namespace

Status KernelRunner::Prepare() {
  prepared_ = false;
  if (op_->traits.contains(OpTrait::kSizedInEval)) {
    return Unsupported("{} needs an interpreter", op_->name());
  }
  RETURN_IF_ERROR(RequireAligned(arena_.data(), "arena"));
  RETURN_IF_ERROR(CheckInputs(operands_.inputs));
  Workspace workspace(arena_);
  const std::span<Tensor* const> outputs = operands_.outputs;
  ASSIGN_OR_RETURN(const std::span<size_t> room, workspace.Keep<size_t>(outputs.size()));
  for (size_t i = 0; i < outputs.size(); ++i) {
    REQUIRE(outputs[i] != nullptr, "an output may not be omitted");
    room[i] = outputs[i]->bytes;
  }

  NoServices services;
  const Result<NodeContext::Prepared> prepared =
      PrepareContext(*op_, operands_, options_, custom_options_, services, workspace).Prepare();
  Status status = prepared.status();
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i]->bytes <= room[i]) continue;
    if (status.ok()) {
      status = Invalid("output {} has room for {} bytes, but {} {} takes {}", i, room[i],
                       outputs[i]->type, outputs[i]->shape, outputs[i]->bytes);
    }
    outputs[i]->bytes = room[i];
  }
  RETURN_IF_ERROR(status);
  params_ = prepared->params;
  ASSIGN_OR_RETURN(scratch_, workspace.Keep(prepared->scratch_bytes));
  ASSIGN_OR_RETURN(state_, workspace.Keep(prepared->state_bytes));
  prepared_ = true;
  return {};
}

Status KernelRunner::Invoke() {
  REQUIRE(prepared_, "Invoke needs a Prepare that succeeded");
  NoServices services;
  return EvalContext(*op_, operands_, options_, custom_options_, &services)
      .Eval(params_, scratch_, state_);
}

}  // namespace darter::micro
