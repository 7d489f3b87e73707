#include "micro/executor.h"

#include <optional>

#include "micro/eval_context.h"
#include "micro/fence.h"
#include "micro/run_chain.h"
#include "micro/static_services.h"
#include "ops/operands.h"

namespace darter::micro {
namespace {

class Callee final : public Ports {
 public:
  Callee(const Frame& frame, TensorStack& stack) : frame_(frame) {
    inputs_ = stack.Push(frame, frame.At(frame.subgraph().inputs));
    outputs_ = stack.Push(frame, frame.At(frame.subgraph().outputs));
  }

  bool InferShapes() override { return false; }
  Status Run() override { return RunSubgraph(frame_); }

 private:
  Frame frame_;
};

// Values are handed over by copying them.
class RunServices final : public StaticServices {
 public:
  RunServices(const Frame& frame, std::byte* scratch, TensorStack& stack)
      : frame_(frame), scratch_(scratch), stack_(stack) {}

  Result<Subroutine*> FindSubroutine(int32_t subgraph) override {
    std::optional<Callee>& callee = callees_[callees_[0].has_value() ? 1 : 0];
    return &callee.emplace(frame_.Callee(subgraph, scratch_), stack_);
  }

  Result<Tensor*> FindResource(int32_t id, ResourceKind /*kind*/) override {
    const std::span<const ResourceRecord> resources = frame_.At(frame_.header().resources);
    REQUIRE(static_cast<size_t>(id) < resources.size(), "there is no resource {}", id);
    head_ = reinterpret_cast<ResourceHead*>(frame_.At(resources[id].head));
    capacity_ = resources[id].capacity;
    resource_.type = head_->type;
    resource_.data = head_->has_value ? head_ + 1 : nullptr;
    resource_.bytes = head_->bytes;
    return &resource_;
  }

  Status Share(const Tensor& from, Tensor& to) override {
    REQUIRE(from.bytes == to.bytes, "a value of {} bytes cannot fill a tensor of shape {}",
            from.bytes, to.shape);
    ops::CopyBytes(to.data, from.data, from.bytes);
    return {};
  }

  Status MakeWritable(Tensor& tensor, size_t bytes) override {
    if (&tensor != &resource_ || bytes > capacity_) return Refuse();
    *head_ = {.bytes = static_cast<uint32_t>(bytes), .type = tensor.type, .has_value = true};
    tensor.data = head_ + 1;
    tensor.bytes = bytes;
    return {};
  }

  Status Store(const Tensor& from, Tensor& resource) override {
    resource.type = from.type;
    RETURN_IF_ERROR(MakeWritable(resource, from.bytes));
    return Share(from, resource);
  }

 private:
  const Frame& frame_;
  std::byte* scratch_;
  TensorStack& stack_;
  std::optional<Callee> callees_[2];  // A loop's condition and body.
  Tensor resource_;
  ResourceHead* head_ = nullptr;
  uint32_t capacity_ = 0;
};

[[gnu::noinline]] Status RunNode(const Frame& frame, const NodeRecord& node) {
  TensorStack stack(__builtin_alloca(TensorStack::BytesFor(frame, node)));
  const NodeExtras& extras = frame.ExtrasOf(node);
  std::byte* scratch = frame.At(extras.scratch);
  RunServices services(frame, scratch, stack);
  const Options options = frame.OptionsOf(node);
  EvalContext context(frame.OperatorOf(node), stack.Push(frame, node), options,
                      frame.At(extras.custom_options), &services);
  const Fence fence(frame, context, scratch);
  return frame.AtNode(node, context.Eval(frame.At(node.params), scratch, frame.At(extras.state)));
}

}  // namespace

Status RunSubgraph(const Frame& frame) {
  const std::span<const NodeRecord> nodes = frame.nodes();
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (const size_t length = nodes[i].chain; length != 0) {
      RETURN_IF_ERROR(RunChain(frame, nodes.subspan(i, length)));
      i += length - 1;
    } else if (!nodes[i].skipped) {
      RETURN_IF_ERROR(RunNode(frame, nodes[i]));
    }
  }
  return {};
}

}  // namespace darter::micro
