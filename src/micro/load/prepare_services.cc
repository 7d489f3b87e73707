#include "micro/load/prepare_services.h"

#include <algorithm>
#include <memory>
#include <utility>

namespace darter::micro {

// A subgraph is prepared once, for the shapes of its first caller.
class PrepareServices::Callee final : public Ports {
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
    if (subgraph.progress == Progress::kFailed) {
      return Unsupported("subgraph {} cannot run", index_);
    }
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const int32_t input = frame_.At(subgraph.inputs)[i];
      if (subgraph.progress == Progress::kRead) {
        RETURN_IF_ERROR(draft_.StoreShape(frame_, input, inputs_[i]->shape));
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

PrepareServices::~PrepareServices() {
  while (callees_ != nullptr) std::destroy_at(std::exchange(callees_, callees_->next()));
}

Result<Subroutine*> PrepareServices::FindSubroutine(int32_t index) {
  REQUIRE(static_cast<uint32_t>(index) < draft_.header().subgraphs.size, "there is no subgraph {}",
          index);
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

Result<int32_t> PrepareServices::ResourceId(const ResourceName& name) {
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

void PrepareServices::ExpectShape(Tensor& output, const Shape& shape) {
  const Result<size_t> bytes = ByteSize(output.type, shape);
  output.shape = shape;
  if (bytes.ok()) output.bytes = *bytes;
}

Result<uint32_t> PrepareServices::PrepareCallees() const {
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

}  // namespace darter::micro
