// libdarter_delegate.so: the CPU backend as a classic external delegate, for LiteRT to load.

#include <algorithm>
#include <charconv>
#include <memory>
#include <new>
#include <string>
#include <string_view>
#include <vector>

#include "abi/import.h"
#include "abi/thrown.h"
#include "abi/types.h"
#include "base/check.h"
#include "exec/node_context.h"
#include "format/rules.h"
#include "graph/calls.h"
#include "graph/operand_types.h"
#include "graph/validate.h"
#include "ops/table.h"
#include "plugin/guest_kernel.h"

namespace darter::plugin {
namespace {

struct Guest {
  TfLiteDelegate delegate{};
  InterpreterOptions options{.threads = 0};  // With no threads, it takes the host's number.
};

Status SetOption(std::string_view key, std::string_view value, InterpreterOptions& options) {
  if (key == "threads") {
    const char* const end = value.data() + value.size();
    REQUIRE(std::from_chars(value.data(), end, options.threads).ptr == end && options.threads >= 1,
            "threads must be a number of at least 1, not '{}'", value);
  } else if (key == "backend") {
    REQUIRE(value == "cpu" || value == "reference", "backend must be cpu or reference, not '{}'",
            value);
    options.backend = value == "cpu" ? Backend::kCpu : Backend::kReference;
  } else {
    REQUIRE(key == "isa", "the option '{}' is none of threads, backend and isa", key);
    options.isa = value;
  }
  return {};
}

// Gives a result the type that the host's own kernel would, had it been prepared.
void SettleResultType(TfLiteContext& host, int32_t index) {
  TfLiteNode* node = nullptr;
  TfLiteRegistration* registration = nullptr;
  if (host.GetNodeAndRegistration(&host, index, &node, &registration) != kTfLiteOk ||
      !MayLeaveResultUntyped(static_cast<OpCode>(registration->builtin_code))) {
    return;
  }
  const std::span<const int32_t> inputs = abi::ValuesOf(node->inputs);
  const std::span<const int32_t> outputs = abi::ValuesOf(node->outputs);
  if (inputs.empty() || outputs.empty() || inputs[0] == kOmitted || outputs[0] == kOmitted) return;
  TfLiteType& type = host.tensors[outputs[0]].type;
  if (type == kTfLiteFloat32) type = host.tensors[inputs[0]].type;
}

// State, subgraph calls, strings and lists stay with the host, which has its own forms of them.
bool Takes(TfLiteContext& host, int32_t index) {
  const Result<abi::Imported> imported = abi::ImportNodes(host, {&index, 1}, {});
  if (!imported.ok() || !Validate(imported->graph).ok()) return false;
  const Subgraph& subgraph = imported->graph.subgraphs[0];
  const Node& node = subgraph.nodes[0];
  const Operator* const op = ops::FindOperator(node.code, node.custom_name);
  if (op == nullptr || HasSideEffects(*op) || !CalledSubgraphs(node).empty()) return false;
  return TakesTypes(*op, subgraph, node) &&
         std::ranges::none_of(subgraph.tensors, [](const TensorInfo& info) {
           return info.is_variable || HasVariableSize(info.tensor.type) ||
                  info.tensor.type == DType::kResource;
         });
}

TfLiteStatus Report(TfLiteContext& host, const Status& status) {
  if (status.ok()) return kTfLiteOk;
  const std::string_view message = status.message();
  host.ReportError(&host, "Darter: %.*s", static_cast<int>(message.size()), message.data());
  return kTfLiteError;
}

template <Status (GuestKernel::*kStep)(TfLiteContext&)>
TfLiteStatus Call(TfLiteContext* host, TfLiteNode* node) {
  auto* const kernel = static_cast<Result<GuestKernel>*>(node->user_data);
  if (kernel == nullptr) return Report(*host, {StatusCode::kOutOfMemory, "memory ran out"});
  if (!kernel->ok()) return Report(*host, kernel->status());
  return Report(*host, abi::Caught([&] { return ((**kernel).*kStep)(*host); }));
}

void* Init(TfLiteContext* host, const char* buffer, size_t /*length*/) try {
  const auto& partition = *reinterpret_cast<const TfLiteDelegateParams*>(buffer);
  InterpreterOptions options = static_cast<const Guest*>(partition.delegate->data_)->options;
  if (options.threads == 0) options.threads = std::max(host->recommended_num_threads, 1);
  return new Result<GuestKernel>(
      abi::Caught([&] { return GuestKernel::Create(*host, partition, options); }));
} catch (const std::bad_alloc&) {
  return nullptr;
}

TfLiteStatus Claim(TfLiteContext* host, TfLiteDelegate* delegate) try {
  TfLiteIntArray* plan = nullptr;
  TF_LITE_ENSURE_STATUS(host->GetExecutionPlan(host, &plan));
  std::vector<int32_t> nodes;
  for (const int32_t index : abi::ValuesOf(plan)) {
    SettleResultType(*host, index);
    if (Takes(*host, index)) nodes.push_back(index);
  }
  TfLiteRegistration registration{};
  registration.init = Init;
  registration.free = [](TfLiteContext* /*host*/, void* kernel) {
    delete static_cast<Result<GuestKernel>*>(kernel);
  };
  registration.prepare = Call<&GuestKernel::Prepare>;
  registration.invoke = Call<&GuestKernel::Invoke>;
  registration.custom_name = "Darter";
  registration.version = 1;
  const abi::IntArray taken(abi::NewIntArray(nodes));
  return host->ReplaceNodeSubsetsWithDelegateKernels(host, registration, taken.get(), delegate);
} catch (...) {
  return Report(*host, abi::Thrown());
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): LiteRT looks for these names.
extern "C" DARTER_API TfLiteDelegate* tflite_plugin_create_delegate(
    const char* const* keys, const char* const* values, size_t count,
    void (*report)(const char*)) try {
  auto guest = std::make_unique<Guest>();
  for (size_t i = 0; i < count; ++i) {
    const Status status = SetOption(keys[i], values[i], guest->options);
    if (status.ok()) continue;
    if (report != nullptr) report(std::string(status.message()).c_str());
    return nullptr;
  }
  guest->delegate.data_ = guest.get();
  guest->delegate.Prepare = Claim;
  guest->delegate.flags = kTfLiteDelegateFlagsAllowDynamicTensors;
  return &guest.release()->delegate;
} catch (const std::bad_alloc&) {
  if (report != nullptr) report("memory ran out");
  return nullptr;
}

extern "C" DARTER_API void tflite_plugin_destroy_delegate(TfLiteDelegate* delegate) {
  if (delegate != nullptr) delete static_cast<Guest*>(delegate->data_);
}
// NOLINTEND(readability-identifier-naming)

}  // namespace darter::plugin
