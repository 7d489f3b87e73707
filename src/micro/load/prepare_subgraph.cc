// Takes each node through its operator's prepare, and computes the small results that no run can
// change, such as shapes.

#include <algorithm>

#include "format/option_fields.h"
#include "format/read_options.h"
#include "format/rules.h"
#include "micro/load/draft.h"
#include "micro/load/prepare_services.h"
#include "micro/load/row_rule.h"
#include "micro/load/small_params.h"
#include "micro/prepare_context.h"

namespace darter::micro {
namespace {

constexpr int kMaxCallDepth = 4;
constexpr size_t kMaxFoldedBytes = 64;
constexpr size_t kMaxFoldingScratchBytes = 256;

// Of an Options with this tag: the tag, then its struct.
template <typename... Structs>
size_t UsedBytes(int tag, option_fields::List<Structs...> /*list*/) {
  static constexpr struct {
    uint16_t tag;
    uint16_t bytes;
  } kSizes[] = {{Structs::kTag, sizeof(Structs)}...};
  for (const auto& size : kSizes) {
    if (size.tag == tag) return sizeof(tag) + size.bytes;
  }
  return 0;
}

// Until the frame is laid out, a place in it says only that the tensor has a value.
Status MarkWritten(const Frame& frame, int32_t index) {
  TensorRecord& record = frame.tensors()[index];
  if (record.data.space() == Space::kState) return {};
  REQUIRE(record.data.space() == Space::kNone, "tensor {} is a constant, or is written twice",
          index);
  record.data = Place(Space::kFrame, 0);
  return {};
}

// The format cannot tell an empty constant from a tensor without data.
Status RequireValue(const Frame& frame, int32_t index) {
  TensorRecord& record = frame.tensors()[index];
  if (record.data.space() != Space::kNone) return {};
  REQUIRE(frame.TensorAt(index).bytes == 0, "tensor {} is read before anything writes it", index);
  record.data = Place(Space::kTables, 0);
  return {};
}

class NodePreparer {
 public:
  NodePreparer(Draft& draft, const Frame& frame, NodeRecord& node)
      : draft_(draft), frame_(frame), node_(node), op_(frame.OperatorOf(node)) {}

  // Gives the size of its scratch.
  Result<uint32_t> Prepare(const FlatTable& table) {
    const int arrays_before = draft_.arrays_read;
    ASSIGN_OR_RETURN(const Options options, ReadOptions(draft_, table));
    RETURN_IF_ERROR(draft_.workspace.status());
    // Options that point into the model are for prepare alone.
    const bool keep_options =
        draft_.arrays_read == arrays_before && options.tag() != 0 && EvalMayReadOptions(op_);
    MendOldForms();
    RETURN_IF_ERROR(CheckInputs());

    TensorStack stack(__builtin_alloca(TensorStack::BytesFor(frame_, node_)));
    operands_ = stack.Push(frame_, node_);
    PrepareServices services(draft_);
    PrepareContext context(op_, operands_, options,
                           frame_.At(frame_.ExtrasOf(node_).custom_options), services,
                           draft_.workspace);
    ASSIGN_OR_RETURN(NodeContext::Prepared prepared, context.Prepare());
    if (draft_.settings.small_tables) {
      prepared.params = DropMultipliers(context, op_.code, prepared.params, draft_.workspace);
    }
    ASSIGN_OR_RETURN(const uint32_t callee_bytes, services.PrepareCallees());
    if (services.ports() != 0) draft_.ExtrasOf(node_).callee_ports = services.ports();
    RETURN_IF_ERROR(RecordOutputs());
    if (prepared.scratch_bytes <= kMaxFoldingScratchBytes && IsFoldable()) {
      RETURN_IF_ERROR(PlaceOutputsInTables());
      ASSIGN_OR_RETURN(void* scratch, draft_.workspace.Borrow(prepared.scratch_bytes));
      RETURN_IF_ERROR(context.Eval(prepared.params, scratch, nullptr));
      return 0;
    }

    if (keep_options) KeepOptions(options);
    if (op_.code == OpCode::kAssignVariable) ReserveVariable();
    node_.params = draft_.PlaceOf(prepared.params);
    if (prepared.state_bytes != 0) {
      ASSIGN_OR_RETURN(draft_.ExtrasOf(node_).state, draft_.NewState(prepared.state_bytes));
    }
    if (prepared.scratch_bytes > kMaxBytes) {
      return Unsupported("its scratch takes more than {} bytes", kMaxBytes);
    }
    if (prepared.scratch_bytes == 0) node_.row_rule = RowRuleOf(frame_, node_);
    return std::max(static_cast<uint32_t>(prepared.scratch_bytes), callee_bytes);
  }

 private:
  void MendOldForms() {
    const std::span<const int32_t> inputs = frame_.InputsOf(node_);
    if (inputs.size() != 2 || inputs[0] < 0 || inputs[1] < 0 || node_.num_outputs == 0) return;
    const std::span<TensorRecord> tensors = frame_.tensors();
    const TensorRecord& second = tensors[inputs[1]];
    if (op_.code == OpCode::kReshape && second.data.space() == Space::kNone && second.rank != 1) {
      node_.num_inputs = 1;
    }
    TensorRecord& result = tensors[frame_.OutputsOf(node_)[0]];
    if (MayLeaveResultUntyped(op_.code) && result.type == DType::kFloat32 &&
        result.data.space() == Space::kNone) {
      result.type = tensors[inputs[0]].type;
    }
  }

  Status CheckInputs() const {
    const std::span<const int32_t> inputs = frame_.InputsOf(node_);
    // This fault comes first, since it is the node's own even if another input has no value.
    for (int i = 0; i < node_.num_inputs; ++i) {
      if (inputs[i] < 0 || !op_.value_inputs.contains(i)) continue;
      const Space space = frame_.tensors()[inputs[i]].data.space();
      if (space == Space::kFrame || space == Space::kState) {
        return Unsupported("its shape depends on the values of input {}, which is no constant", i);
      }
    }
    for (int i = 0; i < node_.num_inputs; ++i) {
      if (inputs[i] < 0) continue;
      RETURN_IF_ERROR(RequireValue(frame_, inputs[i]));
      const Place data = frame_.tensors()[inputs[i]].data;
      if (op_.code == OpCode::kLstm && data.space() == Space::kState &&
          !op_.variable_inputs.contains(i)) {
        return Unsupported("the basic kernel cannot keep its state in variables");
      }
      REQUIRE(!op_.variable_inputs.contains(i) || data.space() == Space::kState,
              "input {} must be a variable", i);
    }
    return {};
  }

  Status RecordOutputs() const {
    for (int i = 0; i < node_.num_outputs; ++i) {
      const Tensor& output = *operands_.outputs[i];
      const int32_t index = frame_.OutputsOf(node_)[i];
      if (output.bytes == kUnsized) {
        return Unsupported("the shape of output {} is known only at run time", i);
      }
      RETURN_IF_ERROR(MarkWritten(frame_, index));
      RETURN_IF_ERROR(draft_.StoreShape(frame_, index, output.shape));
    }
    return {};
  }

  bool IsFoldable() const {
    if (op_.traits.contains(OpTrait::kSizedInEval)) return false;
    if (HasSideEffects(op_) && op_.code != OpCode::kVarHandle) return false;
    for (int i = 0; i < node_.num_inputs; ++i) {
      const Tensor* input = operands_.inputs[i];
      if (input != nullptr && input->data == nullptr && !op_.shape_inputs.contains(i)) return false;
    }
    return std::ranges::all_of(frame_.OutputsOf(node_), [&](int32_t index) {
      return frame_.tensors()[index].data.space() == Space::kFrame &&
             frame_.TensorAt(index).bytes <= kMaxFoldedBytes;
    });
  }

  Status PlaceOutputsInTables() {
    node_.skipped = true;
    for (int i = 0; i < node_.num_outputs; ++i) {
      Tensor& output = *operands_.outputs[i];
      ASSIGN_OR_RETURN(output.data, draft_.workspace.Keep(output.bytes));
      frame_.tensors()[frame_.OutputsOf(node_)[i]].data = draft_.PlaceOf(output.data);
    }
    return {};
  }

  void KeepOptions(const Options& options) {
    const size_t bytes = UsedBytes(options.tag(), option_fields::AllOptions{});
    NodeExtras& extras = draft_.ExtrasOf(node_);
    extras.options = draft_.KeepCopy(std::as_bytes(std::span(&options, 1)).first(bytes), 1);
    extras.options_bytes = static_cast<uint8_t>(bytes);
  }

  void ReserveVariable() {
    const auto* id = static_cast<const uint32_t*>(operands_.inputs[0]->data);
    const std::span<ResourceRecord> resources = frame_.At(draft_.header().resources);
    uint32_t& capacity = id != nullptr && *id < resources.size() ? resources[*id].capacity
                                                                 : draft_.any_resource_bytes;
    const size_t bytes = std::min<size_t>(operands_.inputs[1]->bytes, kMaxBytes);
    capacity = std::max(capacity, static_cast<uint32_t>(bytes));
  }

  Draft& draft_;
  const Frame& frame_;
  NodeRecord& node_;
  const Operator& op_;
  OpContext::Operands operands_;
};

// Gives the first fault.
Status PrepareNodes(Draft& draft, const Frame& frame, const FlatTables& tables,
                    std::span<uint32_t> scratch_bytes) {
  Status first_fault;
  for (size_t i = 0; i < scratch_bytes.size(); ++i) {
    NodeRecord& node = frame.nodes()[i];
    const Result<uint32_t> bytes = NodePreparer(draft, frame, node).Prepare(tables[i]);
    if (bytes.ok()) {
      scratch_bytes[i] = *bytes;
      continue;
    }
    Status fault = frame.AtNode(node, bytes.status());
    if (draft.settings.listener == nullptr) return fault;
    draft.settings.listener->OnFault(frame, node, fault);
    if (first_fault.ok()) first_fault = std::move(fault);
  }
  return first_fault;
}

Status PrepareAndLayOut(Draft& draft, const Frame& frame, const FlatTables& tables) {
  if (draft.call_depth > kMaxCallDepth + 1) {
    return Unsupported("subgraph calls are nested more than {} deep", kMaxCallDepth);
  }
  RETURN_IF_ERROR(draft.file.status());
  const Workspace::Loan loan(draft.workspace);
  ASSIGN_OR_RETURN(const auto scratch_bytes,
                   draft.workspace.Borrow<uint32_t>(frame.nodes().size()));
  for (const int32_t index : frame.At(frame.subgraph().inputs)) {
    RETURN_IF_ERROR(MarkWritten(frame, index));
  }
  RETURN_IF_ERROR(PrepareNodes(draft, frame, tables, scratch_bytes));
  for (const int32_t index : frame.At(frame.subgraph().outputs)) {
    RETURN_IF_ERROR(RequireValue(frame, index));
  }
  return LayOutFrame(draft, frame, scratch_bytes);
}

}  // namespace

Status PrepareSubgraph(Draft& draft, int32_t subgraph) {
  const Frame frame(draft.plan, subgraph);
  frame.subgraph().progress = Progress::kPreparing;
  ++draft.call_depth;
  Status status = PrepareAndLayOut(draft, frame, draft.NodeTables(subgraph));
  --draft.call_depth;
  frame.subgraph().progress = status.ok() ? Progress::kPrepared : Progress::kFailed;
  return status;
}

}  // namespace darter::micro
