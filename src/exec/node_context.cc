#include "exec/node_context.h"

#include "base/check.h"

namespace darter {
namespace {

// Far more than any machine has, and small enough that sums of such sizes cannot overflow.
constexpr uint64_t kMaxBytes = sizeof(size_t) == 8 ? uint64_t{1} << 38 : uint64_t{1} << 30;

Status CheckSize(size_t count, size_t size) {
  if (count <= kMaxBytes / size) return {};
  return Fail(StatusCode::kOutOfMemory, "it needs more memory than the limit of {} bytes",
              kMaxBytes);
}

Status CheckCount(int count, Arity arity, const char* role) {
  if (count >= arity.min && count <= arity.max) return {};
  if (arity.min == arity.max) return Invalid("it needs {} {}, not {}", arity.min, role, count);
  if (count < arity.min) return Invalid("it needs at least {} {}, not {}", arity.min, role, count);
  return Invalid("it takes at most {} {}, not {}", arity.max, role, count);
}

Status CheckOperands(const Operator& op, const OpContext::Operands& operands) {
  const int inputs = static_cast<int>(operands.inputs.size());
  RETURN_IF_ERROR(CheckCount(inputs, op.inputs, "inputs"));
  RETURN_IF_ERROR(CheckCount(static_cast<int>(operands.outputs.size()), op.outputs, "outputs"));
  const int required = op.inputs.max == Arity::kAny ? inputs : op.inputs.min;
  for (int i = 0; i < required; ++i) {
    REQUIRE(operands.inputs[i] != nullptr || op.optional_inputs.contains(i),
            "input {} may not be omitted", i);
  }
  for (const Tensor* output : operands.outputs) REQUIRE(output, "an output may not be omitted");
  for (const Tensor* intermediate : operands.intermediates) {
    REQUIRE(intermediate, "an intermediate may not be omitted");
  }
  const std::span<Tensor* const> side = op.typed_input < 0 ? operands.outputs : operands.inputs;
  const size_t position = op.typed_input < 0 ? 0 : op.typed_input;
  if (op.types.empty() || position >= side.size() || side[position] == nullptr) return {};
  if (op.types.contains(side[position]->type)) return {};
  return Unsupported("type {} is not supported for {} {}", side[position]->type,
                     op.typed_input < 0 ? "output" : "input", position);
}

}  // namespace

NodeContext::NodeContext(const Operator& op, const Operands& operands, const Options& options,
                         std::span<const uint8_t> custom_options, Services* services)
    : op_(&op), services_(services) {
  operands_ = operands;
  options_ = &options;
  custom_options_ = custom_options;
}

Result<NodeContext::Prepared> NodeContext::Prepare() {
  RETURN_IF_ERROR(CheckOperands(*op_, operands_));
  for (Tensor* output : operands_.outputs) output->bytes = kUnsized;
  Prepared prepared;
  params_ = nullptr;
  preparing_ = &prepared;
  Status status = op_->prepare(*this);
  preparing_ = nullptr;
  if (!status.ok()) return status;
  for (int i = 0; i < num_outputs(); ++i) {
    REQUIRE(output(i).bytes != kUnsized || HasVariableSize(output(i).type) ||
                op_->traits.contains(OpTrait::kSizedInEval),
            "the operator's prepare gave output {} no shape", i);
  }
  prepared.params = params_;
  return prepared;
}

Status NodeContext::SetShape(int output, const Shape& shape) {
  const DType type = this->output(output).type;
  REQUIRE(preparing_ || !HasVariableSize(type), "type {} is not supported for output {}", type,
          output);
  ASSIGN_OR_RETURN(const size_t bytes, ByteSize(type, shape));
  return SetShapeAndBytes(output, shape, bytes);
}

Status NodeContext::SetShapeAndBytes(int output, const Shape& shape, size_t bytes) {
  Tensor& tensor = this->output(output);
  ASSIGN_OR_RETURN(const size_t dense_bytes, ByteSize(tensor.type, shape));
  if (!HasVariableSize(tensor.type)) bytes = dense_bytes;
  RETURN_IF_ERROR(CheckSize(bytes, 1));
  const bool placed = tensor.data != nullptr && tensor.shape == shape && tensor.bytes == bytes;
  tensor.shape = shape;
  tensor.bytes = bytes;
  return preparing_ != nullptr || placed ? Status() : PlaceOutput(output);
}

Status NodeContext::RequestScratch(size_t bytes) {
  RETURN_IF_ERROR(CheckSize(bytes, 1));
  if (preparing_ != nullptr) {
    preparing_->scratch_bytes = bytes;
    return {};
  }
  ASSIGN_OR_RETURN(scratch_, NewScratch(bytes));
  return {};
}

Status NodeContext::RequestState(size_t bytes) {
  REQUIRE(preparing_ && op_->traits.contains(OpTrait::kSideEffects),
          "only the prepare of an operator with side effects may ask for state");
  RETURN_IF_ERROR(CheckSize(bytes, 1));
  preparing_->state_bytes = bytes;
  return {};
}

Result<void*> NodeContext::Allocate(size_t count, size_t size) {
  REQUIRE(preparing_, "only prepare may make parameters");
  RETURN_IF_ERROR(CheckSize(count, size));
  return NewParams(count * size);
}

Result<void*> NodeContext::NewParams(size_t /*bytes*/) {
  return Invalid("only prepare may make parameters");
}

Status NodeContext::PlaceOutput(int output) {
  return Invalid("the operator's eval resized output {}, which needs kSizedInEval", output);
}

Result<void*> NodeContext::NewScratch(size_t /*bytes*/) {
  return Invalid("the operator's eval asked for scratch, which needs kSizedInEval");
}

}  // namespace darter
