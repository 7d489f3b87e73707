#include "delegates/classic.h"

#include <algorithm>
#include <deque>
#include <map>
#include <utility>
#include <vector>

#include "abi/context.h"
#include "abi/kernel.h"
#include "abi/tensor.h"
#include "base/check.h"
#include "ops/operands.h"

namespace darter::delegates {
namespace {

// The context of one offer. The kernels that come of the offer keep it alive.
class HostContext final : public abi::Context, public std::enable_shared_from_this<HostContext> {
 public:
  HostContext(Offer& offer, TfLiteDelegate& delegate);
  ~HostContext() override;

  // Calls the delegate's Prepare.
  Status Claim();

  // Adds the delegate's node for a partition.
  NodeRecord& AddPartition(const Partition& partition, TfLiteRegistration registration);
  // Brings a value that the delegate left behind a buffer handle into the tensor's memory.
  Status MakeReadable(int32_t tensor);

 private:
  Status ReplaceNodes(const TfLiteRegistration& registration, std::span<const int32_t> nodes,
                      TfLiteDelegate* delegate) override;
  Result<std::span<TfLiteDelegateParams>> PreviewPartitions(
      std::span<const int32_t> nodes) override;
  Result<TfLiteContext*> AcquireSubgraph(int32_t index) override;

  Status FollowEdits(std::span<const int32_t> nodes);
  TfLiteDelegateParams ParamsOf(const Partition& partition, std::vector<abi::IntArray>& arrays);

  const Graph& graph_;
  Offer* offer_;  // Until Claim returns.
  TfLiteDelegate& delegate_;
  std::deque<TfLiteDelegateParams> params_;
  std::vector<abi::IntArray> params_arrays_;
  std::vector<TfLiteDelegateParams> preview_;
  std::vector<abi::IntArray> preview_arrays_;
  std::map<int32_t, abi::Context> acquired_;
};

class ClassicKernel final : public DelegateKernel {
 public:
  ClassicKernel(std::shared_ptr<HostContext> context, abi::Context::NodeRecord& record)
      : context_(std::move(context)),
        node_(record.node),
        kernel_(*context_, record, record.node.builtin_data, 0) {}

  Status Prepare(std::span<Tensor* const> inputs,
                 std::span<std::optional<Shape>> outputs) override {
    RETURN_IF_ERROR(kernel_.Prepare(inputs));
    for (int i = 0; i < std::ssize(outputs); ++i) {
      outputs[i].reset();
      if (kernel_.IsDynamic(i)) continue;
      ASSIGN_OR_RETURN(const Tensor output, kernel_.output(i));
      outputs[i] = output.shape;
    }
    return {};
  }

  Status Run(OpContext& node) override {
    inputs_.resize(node.num_inputs());
    outputs_.resize(node.num_outputs());
    for (int i = 0; i < node.num_inputs(); ++i) inputs_[i] = &node.variable(i);
    for (int i = 0; i < node.num_outputs(); ++i) outputs_[i] = &node.output(i);
    RETURN_IF_ERROR(kernel_.Invoke(inputs_, outputs_));
    for (int i = 0; i < node.num_outputs(); ++i) {
      RETURN_IF_ERROR(context_->MakeReadable(abi::ValuesOf(node_.outputs)[i]));
      if (!kernel_.IsDynamic(i)) continue;
      ASSIGN_OR_RETURN(const Tensor value, kernel_.output(i));
      RETURN_IF_ERROR(node.SetShapeAndBytes(i, value.shape, value.bytes));
      ops::CopyBytes(node.output(i).data, value.data, value.bytes);
    }
    return {};
  }

 private:
  const std::shared_ptr<HostContext> context_;
  const TfLiteNode& node_;
  abi::Kernel kernel_;
  std::vector<Tensor*> inputs_;
  std::vector<Tensor*> outputs_;
};

HostContext::HostContext(Offer& offer, TfLiteDelegate& delegate)
    : Context(offer.graph(), offer.subgraph_index(), offer.threads()),
      graph_(offer.graph()),
      offer_(&offer),
      delegate_(delegate) {
  for (size_t i = 0; i < tensors_size; ++i) {
    const TensorInfo& info = offer.subgraph().tensors[i];
    if (info.is_constant() || info.tensor.shape == subgraph().tensors[i].tensor.shape) continue;
    abi::PointTo(tensors[i], info.tensor);
  }
  SetPlan(offer.nodes());
}

HostContext::~HostContext() {
  for (TfLiteTensor& tensor : std::span(tensors, tensors_size)) {
    if (tensor.buffer_handle != kTfLiteNullBufferHandle && delegate_.FreeBufferHandle != nullptr) {
      delegate_.FreeBufferHandle(this, &delegate_, &tensor.buffer_handle);
    }
  }
}

Status HostContext::Claim() {
  LeaveRoomForTensors();
  const Status status = Outcome(delegate_.Prepare(this, &delegate_), "its Prepare");
  offer_ = nullptr;
  return status;
}

TfLiteDelegateParams HostContext::ParamsOf(const Partition& partition,
                                           std::vector<abi::IntArray>& arrays) {
  const auto keep = [&](std::span<const int32_t> values) {
    return arrays.emplace_back(abi::IntArray(abi::NewIntArray(values))).get();
  };
  return {&delegate_, keep(partition.nodes), keep(partition.inputs), keep(partition.outputs)};
}

// To read float16 weights, LiteRT's delegates change the inputs of the nodes that they take.
Status HostContext::FollowEdits(std::span<const int32_t> nodes) {
  REQUIRE(offer_, "only a delegate's Prepare may partition nodes");
  for (const int32_t index : nodes) {
    REQUIRE(index >= 0 && index < std::ssize(subgraph().nodes), "the model has no node {}", index);
    ASSIGN_OR_RETURN(const NodeRecord* record, node(index));
    const auto agrees = [&] {
      return std::ranges::equal(abi::ValuesOf(record->node.inputs),
                                offer_->subgraph().nodes[index].inputs);
    };
    if (!agrees()) offer_->KeepFloat16(index);
    REQUIRE(agrees(), "the inputs of node {} may be changed only to its float16 weights", index);
  }
  return {};
}

abi::Context::NodeRecord& HostContext::AddPartition(const Partition& partition,
                                                    TfLiteRegistration registration) {
  registration.builtin_code = static_cast<int32_t>(OpCode::kDelegate);
  NodeRecord& record = **node(AddNode(registration, partition.inputs, partition.outputs));
  record.node.builtin_data = &params_.emplace_back(ParamsOf(partition, params_arrays_));
  record.node.delegate = &delegate_;
  for (const int32_t output : partition.outputs) tensors[output].delegate = &delegate_;
  return record;
}

Status HostContext::ReplaceNodes(const TfLiteRegistration& registration,
                                 std::span<const int32_t> nodes, TfLiteDelegate* /*delegate*/) {
  RETURN_IF_ERROR(FollowEdits(nodes));
  RETURN_IF_ERROR(offer_->Take(nodes, [&](const Partition& partition) {
    return std::unique_ptr<DelegateKernel>(
        std::make_unique<ClassicKernel>(shared_from_this(), AddPartition(partition, registration)));
  }));
  SetPlan(offer_->nodes());
  return {};
}

Result<std::span<TfLiteDelegateParams>> HostContext::PreviewPartitions(
    std::span<const int32_t> nodes) {
  RETURN_IF_ERROR(FollowEdits(nodes));
  const std::vector<Partition> partitions = offer_->Preview(nodes);
  preview_.clear();
  preview_arrays_.clear();
  for (const Partition& partition : partitions) {
    preview_.push_back(ParamsOf(partition, preview_arrays_));
  }
  return std::span(preview_);
}

Result<TfLiteContext*> HostContext::AcquireSubgraph(int32_t index) {
  REQUIRE(index >= 0 && index < std::ssize(graph_.subgraphs), "there is no subgraph {}", index);
  if (&graph_.subgraphs[index] == &subgraph()) return this;
  return &acquired_.try_emplace(index, graph_, index, recommended_num_threads).first->second;
}

Status HostContext::MakeReadable(int32_t tensor) {
  TfLiteTensor& record = tensors[tensor];
  if (!record.data_is_stale) return {};
  REQUIRE(record.buffer_handle != kTfLiteNullBufferHandle && delegate_.CopyFromBufferHandle,
          "it left tensor {} stale, with no buffer handle to copy from", tensor);
  record.data_is_stale = false;
  return Outcome(delegate_.CopyFromBufferHandle(this, &delegate_, record.buffer_handle, &record),
                 "its CopyFromBufferHandle");
}

class ClassicDelegate final : public Delegate {
 public:
  ClassicDelegate(std::shared_ptr<TfLiteDelegate> delegate, std::string name)
      : delegate_(std::move(delegate)), name_(std::move(name)) {}

  std::string_view name() const override { return name_; }
  // One that wants the shapes inside its partitions gets them by being applied again.
  bool has_static_shapes() const override {
    return (delegate_->flags & kTfLiteDelegateFlagsAllowDynamicTensors) == 0 ||
           (delegate_->flags & kTfLiteDelegateFlagsRequirePropagatedShapes) != 0;
  }
  Status Claim(Offer& offer) override {
    return std::make_shared<HostContext>(offer, *delegate_)->Claim();
  }

 private:
  const std::shared_ptr<TfLiteDelegate> delegate_;
  const std::string name_;
};

}  // namespace

Result<std::shared_ptr<Delegate>> HostClassic(std::shared_ptr<TfLiteDelegate> delegate,
                                              std::string name) {
  REQUIRE(delegate, "a delegate may not be null");
  // Older plugins have a shorter struct, so the builder is looked at only if there is no Prepare.
  if (delegate->Prepare == nullptr && delegate->opaque_delegate_builder != nullptr) {
    return Unsupported("{} is an opaque delegate, and only classic ones are supported", name);
  }
  REQUIRE(delegate->Prepare, "{} has no Prepare function", name);
  return std::shared_ptr<Delegate>(
      std::make_shared<ClassicDelegate>(std::move(delegate), std::move(name)));
}

}  // namespace darter::delegates
