#include "abi/context.h"

#include <algorithm>
#include <climits>
#include <new>
#include <numeric>
#include <utility>

#include "abi/builtin_data.h"
#include "abi/tensor.h"
#include "abi/thrown.h"
#include "base/check.h"
#include "format/context.h"
#include "format/graph_storage.h"

namespace darter::abi {
namespace {

// As many as LiteRT leaves.
constexpr size_t kSpareRecords = 16;
// A kernel may report without failing, on every run.
constexpr size_t kMaxReported = 4096;

void ReportFormatted(TfLiteContext* context, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  Context::Of(context).Report(format, arguments);
  va_end(arguments);
}

void SetOperands(TfLiteNode& node, std::span<const int32_t> inputs,
                 std::span<const int32_t> outputs, std::span<const int32_t> intermediates) {
  IntArray lists[] = {IntArray(NewIntArray(inputs)), IntArray(NewIntArray(outputs)),
                      IntArray(NewIntArray(intermediates)), IntArray(NewIntArray({}))};
  node.inputs = lists[0].release();
  node.outputs = lists[1].release();
  node.intermediates = lists[2].release();
  node.temporaries = lists[3].release();
}

bool MightHaveSideEffect(const Subgraph& subgraph, const Node& node) {
  const auto is_resource = [&](int32_t index) {
    return index != kOmitted && subgraph.tensors[index].tensor.type == DType::kResource;
  };
  return node.code == OpCode::kIf || node.code == OpCode::kWhile ||
         node.code == OpCode::kCallOnce || std::ranges::any_of(node.inputs, is_resource) ||
         std::ranges::any_of(node.outputs, is_resource);
}

}  // namespace

Context::Context(const Graph& graph, int32_t subgraph, int threads)
    : TfLiteContext{},
      graph_(graph),
      subgraph_(graph.subgraphs[subgraph]),
      nodes_(subgraph_.nodes.size()) {
  impl_ = this;
  recommended_num_threads = threads;
  AddRecords(subgraph_.tensors.size());
  for (size_t i = 0; i < tensors_size; ++i) {
    const TensorInfo& info = subgraph_.tensors[i];
    tensors[i] = ExportTensor(info, Keep(keeper_, std::string(info.name)).c_str());
  }
  std::vector<int32_t> all(nodes_.size());
  std::iota(all.begin(), all.end(), 0);
  SetPlan(all);
  SetTensorCalls();
  SetGraphCalls();
}

Context::Records::~Records() {
  for (TfLiteTensor& record : *this) TfLiteTensorFree(&record);
}

Context::~Context() {
  for (const auto& [node, registration] : nodes_) {
    for (TfLiteIntArray* list : {node.inputs, node.outputs, node.intermediates, node.temporaries}) {
      TfLiteIntArrayFree(list);
    }
  }
}

void Context::SetTensorCalls() {
  ReportError = ReportFormatted;
  ResizeTensor = [](TfLiteContext* context, TfLiteTensor* record, TfLiteIntArray* dims) {
    return Of(context).Report(Caught([&] { return Of(context).Resize(*record, IntArray(dims)); }));
  };
  AddTensors = [](TfLiteContext* context, int count, int* first_index) {
    if (count < 0) return Of(context).Report(Invalid("{} tensors cannot be added", count));
    if (first_index != nullptr) *first_index = static_cast<int>(context->tensors_size);
    return Of(context).Report(Caught([&] {
      Of(context).AddRecords(count);
      return Status();
    }));
  };
  GetTensor = [](const TfLiteContext* context, int index) {
    return static_cast<size_t>(index) < context->tensors_size ? context->tensors + index : nullptr;
  };
  GetExternalContext = [](TfLiteContext* context, TfLiteExternalContextType type) {
    return type < kTfLiteMaxExternalContexts ? Of(context).external_[type] : nullptr;
  };
  SetExternalContext = [](TfLiteContext* context, TfLiteExternalContextType type,
                          TfLiteExternalContext* external) {
    if (type < kTfLiteMaxExternalContexts) Of(context).external_[type] = external;
  };
}

void Context::SetGraphCalls() {
  GetExecutionPlan = [](TfLiteContext* context, TfLiteIntArray** plan) {
    *plan = Of(context).plan_.get();
    return kTfLiteOk;
  };
  GetNodeAndRegistration = [](TfLiteContext* context, int index, TfLiteNode** node,
                              TfLiteRegistration** registration) {
    const Result<NodeRecord*> record = Caught([&] { return Of(context).node(index); });
    if (!record.ok()) return Of(context).Report(record.status());
    *node = &(*record)->node;
    *registration = &(*record)->registration;
    return kTfLiteOk;
  };
  GetModelMetadata = [](const TfLiteContext* context, const char* name, const char** data,
                        size_t* bytes) {
    const std::vector<Metadata>& entries = Of(context).graph_.metadata;
    const auto found = std::ranges::find(entries, std::string_view(name), &Metadata::name);
    const auto value = found == entries.end() ? std::span<const std::byte>() : found->bytes;
    *data = reinterpret_cast<const char*>(value.data());
    *bytes = value.size();
    return found == entries.end() ? kTfLiteError : kTfLiteOk;
  };
  ReplaceNodeSubsetsWithDelegateKernels = [](TfLiteContext* context,
                                             TfLiteRegistration registration,
                                             const TfLiteIntArray* nodes,
                                             TfLiteDelegate* delegate) {
    return Of(context).Report(
        Caught([&] { return Of(context).ReplaceNodes(registration, ValuesOf(nodes), delegate); }));
  };
  PreviewDelegatePartitioning = [](TfLiteContext* context, const TfLiteIntArray* nodes,
                                   TfLiteDelegateParams** partitions, int* count) {
    const auto preview = Caught([&] { return Of(context).PreviewPartitions(ValuesOf(nodes)); });
    *partitions = preview.ok() ? preview->data() : nullptr;
    *count = preview.ok() ? static_cast<int>(preview->size()) : 0;
    return Of(context).Report(preview.status());
  };
  AcquireSubgraphContext = [](TfLiteContext* context, int index, TfLiteContext** acquired) {
    const Result<TfLiteContext*> other = Caught([&] { return Of(context).AcquireSubgraph(index); });
    if (other.ok()) *acquired = *other;
    return Of(context).Report(other.status());
  };
  // An acquired context holds nothing that must be given back.
  ReleaseSubgraphContext = [](TfLiteContext* context, int index) {
    TfLiteContext* acquired = nullptr;
    return context->AcquireSubgraphContext(context, index, &acquired);
  };
}

Status Context::ReplaceNodes(const TfLiteRegistration& /*registration*/,
                             std::span<const int32_t> /*nodes*/, TfLiteDelegate* /*delegate*/) {
  return Invalid("only a delegate's Prepare may replace nodes");
}

Result<std::span<TfLiteDelegateParams>> Context::PreviewPartitions(
    std::span<const int32_t> /*nodes*/) {
  return Invalid("only a delegate's Prepare may preview partitions");
}

Result<TfLiteContext*> Context::AcquireSubgraph(int32_t /*index*/) {
  return Invalid("only a delegate may acquire the context of a subgraph");
}

Result<Context::NodeRecord*> Context::node(int32_t index) {
  REQUIRE(index >= 0 && index < num_nodes(), "node {} is not one of the subgraph's {}", index,
          num_nodes());
  NodeRecord& record = nodes_[index];
  if (record.node.inputs == nullptr) {
    const Node& source = subgraph_.nodes[index];
    RETURN_IF_ERROR(AtNode(index, source, Describe(source, record)));
  }
  return &record;
}

Status Context::Describe(const Node& source, NodeRecord& record) {
  auto& [node, registration] = record;
  REQUIRE(source.custom_options.size() <= INT_MAX, "its custom options are over 2 GiB");
  ASSIGN_OR_RETURN(node.builtin_data, ExportOptions(source.code, source.options, keeper_));
  node.custom_initial_data = source.custom_options.data();
  node.custom_initial_data_size = static_cast<int>(source.custom_options.size());
  node.might_have_side_effect = MightHaveSideEffect(subgraph_, source);
  registration.builtin_code = static_cast<int32_t>(source.code);
  registration.version = source.version;
  if (source.code == OpCode::kCustom) {
    registration.custom_name = Keep(keeper_, std::string(source.custom_name)).c_str();
  }
  SetOperands(node, source.inputs, source.outputs, source.intermediates);  // Marks it as described.
  return {};
}

int32_t Context::AddNode(const TfLiteRegistration& registration, std::span<const int32_t> inputs,
                         std::span<const int32_t> outputs) {
  nodes_.push_back({.registration = registration});
  SetOperands(nodes_.back().node, inputs, outputs, {});
  return num_nodes() - 1;
}

void Context::AddRecords(size_t count) {
  TfLiteTensor blank{};
  blank.buffer_handle = kTfLiteNullBufferHandle;
  temporaries_.resize(records_.size() + count - subgraph_.tensors.size());
  records_.resize(records_.size() + count, blank);
  tensors = records_.data();
  tensors_size = records_.size();
}

void Context::LeaveRoomForTensors() {
  if (records_.capacity() >= records_.size() + kSpareRecords) return;
  records_.reserve(2 * records_.size() + kSpareRecords);
  tensors = records_.data();
}

Status Context::Resize(TfLiteTensor& record, IntArray dims) {
  // A kernel may hand back the array that the tensor has.
  if (dims.get() == record.dims) dims.reset(NewIntArray(ValuesOf(dims.release())));
  REQUIRE(record.allocation_type != kTfLiteMmapRo, "a constant cannot be resized");
  ASSIGN_OR_RETURN(const DType type, ImportType(record.type));
  ASSIGN_OR_RETURN(const Shape shape, Shape::From(ValuesOf(dims.get())));
  ASSIGN_OR_RETURN(const size_t bytes, ByteSize(type, shape));
  if (BitsOf(type) != 0) {
    if (running && !OwnsData(record) && bytes != record.bytes) MakeDynamic(record);
    if (TfLiteTensorResizeMaybeCopy(bytes, &record, false) != kTfLiteOk) {
      return Fail(StatusCode::kOutOfMemory, "there is no memory for a tensor of {} bytes", bytes);
    }
    record.bytes = bytes;
  }
  TfLiteIntArrayFree(std::exchange(record.dims, dims.release()));
  return {};
}

Status Context::AllocateTemporaries(const TfLiteNode& node) {
  for (const int32_t index : ValuesOf(node.temporaries)) {
    const size_t added = index - subgraph_.tensors.size();
    REQUIRE(added < records_.size() - subgraph_.tensors.size(),
            "temporary {} is not a tensor from AddTensors", index);
    TfLiteTensor& record = records_[index];
    if (record.allocation_type != kTfLiteArenaRw &&
        record.allocation_type != kTfLiteArenaRwPersistent) {
      continue;
    }
    Buffer& memory = temporaries_[added];
    if (memory.data() == nullptr || memory.size() < record.bytes) {
      ASSIGN_OR_RETURN(memory, Buffer::Zeroed(record.bytes));
    }
    record.data.data = memory.data();
  }
  return {};
}

TfLiteStatus Context::Report(const Status& status) {
  if (status.ok()) return kTfLiteOk;
  Report(status.message());
  return kTfLiteError;
}

void Context::Report(const char* format, va_list arguments) {
  Report(Caught([&] {
    Report(Printed(format, arguments));
    return Status();
  }));
}

void Context::Report(std::string_view message) {
  if (reported_.size() > kMaxReported) return;
  while (message.ends_with('\n')) message.remove_suffix(1);
  try {
    reported_.append(reported_.empty() ? ": " : "; ").append(message);
  } catch (const std::bad_alloc&) {
    reported_.clear();
  }
}

Status Context::Outcome(TfLiteStatus status, std::string_view what) {
  const std::string reported = std::exchange(reported_, {});
  if (status == kTfLiteOk) return {};
  return Fail(status == kTfLiteCancelled ? StatusCode::kCancelled : StatusCode::kInvalid,
              "{} failed{}", what, reported);
}

}  // namespace darter::abi
