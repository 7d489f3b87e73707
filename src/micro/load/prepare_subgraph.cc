// Takes each node through its operator's prepare, and computes the small results that no run can
// change, such as shapes.

#include <algorithm>
#include <new>

#include "format/option_fields.h"
#include "format/read_options.h"
#include "format/rules.h"
#include "micro/load/draft.h"
#include "micro/load/row_rule.h"
#include "micro/load/small_params.h"
#include "micro/prepare_context.h"
#include "micro/static_services.h"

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

Status StoreShape(Draft& draft, const Frame& frame, int32_t index, const Shape& shape) {
  TensorRecord& record = frame.tensors()[index];
  Tensor tensor = frame.TensorAt(index);
  if (tensor.shape == shape) return {};
  if (record.data.space() == Space::kState) {
    return Unsupported("a variable of shape {} cannot take shape {}", tensor.shape, shape);
  }
  tensor.shape = shape;
  RETURN_IF_ERROR(ValidateAffine(tensor));
  const Place extents = draft.KeepCopy(std::as_bytes(shape.span()), alignof(int32_t));
  RETURN_IF_ERROR(draft.workspace.status());
  record.extents = extents;
  record.rank = static_cast<uint8_t>(shape.rank());
  return {};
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

// A subgraph is prepared once, for the shapes of its first caller.
class Callee final : public Ports {
 public:
  Callee(Draft& draft, int32_t index, TensorStack stack, Callee* next)
      : draft_(draft), index_(index), frame_(draft.plan, index), next_(next) {
    inputs_ = stack.Push(frame_, frame_.At(frame_.subgraph().inputs));
    outputs_ = stack.Push(frame_, frame_.At(frame_.subgraph().outputs));
  }

  bool InferShapes() override {
    if (!std::exchange(inferred_, true)) fault_ = Prepare();
    return fault_.ok();
  }
  Status Run() override { return Invalid("prepare may not run a subgraph"); }

  Callee* next() const { return next_; }
  const Status& fault() const { return fault_; }
  uint32_t frame_bytes() const { return frame_.subgraph().frame_bytes; }

 private:
  Status Prepare() {
    const SubgraphRecord& subgraph = frame_.subgraph();
    REQUIRE(subgraph.progress != Progress::kPreparing, "subgraph {} calls itself", index_);
    if (subgraph.progress == Progress::kFailed)
      return Unsupported("subgraph {} cannot run", index_);
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const int32_t input = frame_.At(subgraph.inputs)[i];
      if (subgraph.progress == Progress::kRead) {
        RETURN_IF_ERROR(StoreShape(draft_, frame_, input, inputs_[i]->shape));
      } else if (frame_.TensorAt(input).shape != inputs_[i]->shape) {
        return Unsupported("subgraph {} is called with shape {} and with shape {}", index_,
                           frame_.TensorAt(input).shape, inputs_[i]->shape);
      }
    }
    if (subgraph.progress == Progress::kRead) {
      const Status status = PrepareSubgraph(draft_, index_);
      if (!status.ok()) return Fail(status.code(), "subgraph {}, {}", index_, status.message());
    }
    for (size_t i = 0; i < outputs_.size(); ++i) {
      *outputs_[i] = frame_.TensorAt(frame_.At(subgraph.outputs)[i]);
    }
    return {};
  }

  Draft& draft_;
  int32_t index_;
  Frame frame_;
  Callee* next_;
  bool inferred_ = false;
  Status fault_;
};

class PrepareServices final : public StaticServices {
 public:
  explicit PrepareServices(Draft& draft) : draft_(draft), loan_(draft.workspace) {}
  PrepareServices(const PrepareServices&) = delete;
  PrepareServices& operator=(const PrepareServices&) = delete;
  ~PrepareServices() {
    while (callees_ != nullptr) std::destroy_at(std::exchange(callees_, callees_->next()));
  }

  Result<Subroutine*> FindSubroutine(int32_t index) override {
    REQUIRE(static_cast<uint32_t>(index) < draft_.header().subgraphs.size,
            "there is no subgraph {}", index);
    const SubgraphRecord& subgraph = Frame(draft_.plan, index).subgraph();
    const size_t ports = subgraph.inputs.size + subgraph.outputs.size;
    ports_ += ports;
    if (ports_ > UINT8_MAX) {
      return Unsupported("its subgraphs have over {} inputs and outputs", UINT8_MAX);
    }
    ASSIGN_OR_RETURN(void* tensors, draft_.workspace.Borrow(TensorStack::BytesFor(ports)));
    ASSIGN_OR_RETURN(void* memory, draft_.workspace.Borrow(sizeof(Callee)));
    return callees_ = new (memory) Callee(draft_, index, TensorStack(tensors), callees_);
  }

  Result<int32_t> ResourceId(const ResourceName& name) override {
    uint32_t& count = draft_.header().resources.size;
    for (uint32_t id = 0; id < count; ++id) {
      const ResourceName& known = draft_.resource_names[id];
      if (known.kind == name.kind && known.number == name.number && known.name == name.name &&
          known.container == name.container) {
        return static_cast<int32_t>(id);
      }
    }
    const bool fixed = name.kind == ResourceKind::kVariable || name.kind == ResourceKind::kOnceFlag;
    if (!fixed || count == draft_.resource_names.size()) return Refuse();
    draft_.resource_names[count] = name;
    return static_cast<int32_t>(count++);
  }

  void ExpectShape(Tensor& output, const Shape& shape) override {
    const Result<size_t> bytes = ByteSize(output.type, shape);
    output.shape = shape;
    if (bytes.ok()) output.bytes = *bytes;
  }

  // The size of the largest frame among the callees, which share the node's scratch.
  Result<uint32_t> PrepareCallees() const {
    for (const Callee* callee = callees_; callee != nullptr; callee = callee->next()) {
      RETURN_IF_ERROR(callee->fault());
    }
    uint32_t bytes = 0;
    for (Callee* callee = callees_; callee != nullptr; callee = callee->next()) {
      if (!callee->InferShapes()) return callee->fault();
      bytes = std::max(bytes, callee->frame_bytes());
    }
    return bytes;
  }
  uint8_t ports() const { return static_cast<uint8_t>(ports_); }

 private:
  Draft& draft_;
  Workspace::Loan loan_;
  Callee* callees_ = nullptr;
  size_t ports_ = 0;
};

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
    if (prepared.scratch_bytes > kMaxBytes) return Unsupported("its scratch is too large");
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
      RETURN_IF_ERROR(StoreShape(draft_, frame_, index, output.shape));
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
