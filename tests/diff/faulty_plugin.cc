// A delegate plugin that takes every node but control flow, and plants one fault. Its options are
// `fault`, and `tensor`, the name of the faulty node's first output.

#include <unistd.h>

#include <algorithm>
#include <cfloat>
#include <cstdlib>
#include <cstring>
#include <string>

#include "abi/import.h"
#include "abi/tensor.h"
#include "abi/types.h"
#include "base/check.h"
#include "darter/interpreter.h"
#include "format/graph_storage.h"
#include "toolkit/array.h"

namespace darter {
namespace {

constexpr OpCode kCallers[] = {OpCode::kWhile, OpCode::kIf, OpCode::kStablehloCase,
                               OpCode::kStablehloComposite};

std::string fault;
std::string faulty_tensor;

void AddOne(Tensor& tensor) {
  std::vector<double> values =
      RealValues({tensor.type, tensor.shape, {}, tensor.data, tensor.bytes});
  for (size_t i = 0; i < values.size(); i += 7) {
    values[i] += IsFloat(tensor.type) || values[i] < 127 ? 1 : -1;
  }
  std::memcpy(tensor.data, FromRealValues(values, tensor.type, tensor.shape).bytes.data(),
              tensor.bytes);
}

Status Spoil(OpContext& node) {
  Tensor& output = node.output(0);
  std::memcpy(output.data, node.input(0).data, output.bytes);
  const int run = (*node.state<int>())++;
  if (fault == "crash") std::abort();
  if (fault == "hang") pause();
  if (fault == "border" && output.dim(1) > 1) {
    const size_t row = output.bytes / output.dim(0) / output.dim(1);
    std::memcpy(output.data, output.raw().data() + row, row);
  }
  if (fault == "last_bit" || fault == "slight") {
    for (float& value : output.flat<float>())
      value *= fault == "slight" ? 1.0005F : 1 + FLT_EPSILON;
  }
  if (fault == "off_by_one" || fault == "fused" || (fault == "second_run" && run > 0))
    AddOne(output);
  return {};
}

constexpr Operator kSpoil = {.custom_name = "Spoil",
                             .traits = {OpTrait::kSideEffects},
                             .prepare = [](OpContext& node) -> Status {
                               RETURN_IF_ERROR(node.RequestState(sizeof(int)));
                               return node.SetShape(0, node.input(0).shape);
                             },
                             .eval = Spoil};

int32_t Twin(Subgraph& main, int32_t tensor) {
  main.tensors.push_back(TensorInfo(main.tensors[tensor]));
  return static_cast<int32_t>(main.tensors.size()) - 1;
}

Node SpoilNode(Graph& graph, int32_t from, int32_t to) {
  return {.custom_name = kSpoil.custom_name,
          .inputs = Keep(graph, std::vector{from}),
          .outputs = Keep(graph, std::vector{to})};
}

void Plant(Graph& graph) {
  Subgraph& main = graph.subgraphs[0];
  const auto node = std::ranges::find_if(main.nodes, [&](const Node& candidate) {
    return !candidate.outputs.empty() && main.tensors[candidate.outputs[0]].name == faulty_tensor;
  });
  if (node == main.nodes.end()) return;
  const auto is_port = [&](int32_t tensor) {
    return std::ranges::count(main.inputs, tensor) + std::ranges::count(main.outputs, tensor) > 0;
  };
  if (fault == "fused" && is_port(node->inputs[0])) return;
  if (fault == "swapped") {
    // Each operand keeps its quantization, and gets the bytes of the other.
    const std::span<const int32_t> own = node->inputs;
    std::vector<int32_t> twins(own.begin(), own.end());
    for (const int i : {0, 1}) twins[i] = Twin(main, own[i]);
    node->inputs = Keep(graph, twins);
    main.nodes.insert(node,
                      {SpoilNode(graph, own[1], twins[0]), SpoilNode(graph, own[0], twins[1])});
    return;
  }
  std::vector<int32_t> outputs(node->outputs.begin(), node->outputs.end());
  const int32_t result = std::exchange(outputs[0], Twin(main, outputs[0]));
  node->outputs = Keep(graph, outputs);
  main.nodes.insert(node + 1, SpoilNode(graph, outputs[0], result));
}

struct Kernel {
  std::vector<int32_t> host_tensors;
  Interpreter interpreter;
};

Result<Kernel> Compile(TfLiteContext& host, const TfLiteDelegateParams& params) {
  ASSIGN_OR_RETURN(abi::Imported imported,
                   abi::ImportNodes(host, abi::ValuesOf(params.nodes_to_replace),
                                    abi::ValuesOf(params.output_tensors)));
  Plant(imported.graph);
  ASSIGN_OR_RETURN(Model model, Model::FromGraph(std::move(imported.graph)));
  ASSIGN_OR_RETURN(Interpreter interpreter, Interpreter::Create(model, {.operators = {&kSpoil}}));
  RETURN_IF_ERROR(interpreter.main().Allocate());
  return Kernel{imported.host_tensors, std::move(interpreter)};
}

Status Run(TfLiteContext& host, Result<Kernel>& kernel) {
  RETURN_IF_ERROR(kernel.status());
  Runner& runner = kernel->interpreter.main();
  for (const int32_t input : runner.inputs()) {
    ASSIGN_OR_RETURN(const Tensor value, abi::ViewOf(host.tensors[kernel->host_tensors[input]]));
    RETURN_IF_ERROR(runner.Write(input, value));
  }
  RETURN_IF_ERROR(runner.Invoke());
  for (const int32_t output : runner.outputs()) {
    const TfLiteTensor& record = host.tensors[kernel->host_tensors[output]];
    REQUIRE(record.bytes == runner.tensor(output).bytes, "an output has another size");
    std::memcpy(record.data.raw, runner.tensor(output).data, record.bytes);
  }
  return {};
}

TfLiteStatus Claim(TfLiteContext* host, TfLiteDelegate* delegate) {
  TfLiteRegistration registration{};
  registration.custom_name = "Faulty";
  registration.init = [](TfLiteContext* context, const char* params, size_t) -> void* {
    return new Result<Kernel>(
        Compile(*context, *reinterpret_cast<const TfLiteDelegateParams*>(params)));
  };
  registration.free = [](TfLiteContext*, void* kernel) {
    delete static_cast<Result<Kernel>*>(kernel);
  };
  registration.invoke = [](TfLiteContext* context, TfLiteNode* node) {
    const Status status = Run(*context, *static_cast<Result<Kernel>*>(node->user_data));
    TF_LITE_ENSURE_MSG(context, status.ok(), "%s", std::string(status.message()).c_str());
    return kTfLiteOk;
  };
  TfLiteIntArray* plan = nullptr;
  TF_LITE_ENSURE_STATUS(host->GetExecutionPlan(host, &plan));
  std::vector<int32_t> nodes;
  for (const int32_t index : abi::ValuesOf(plan)) {
    TfLiteNode* node = nullptr;
    TfLiteRegistration* op = nullptr;
    TF_LITE_ENSURE_STATUS(host->GetNodeAndRegistration(host, index, &node, &op));
    if (std::ranges::count(kCallers, static_cast<OpCode>(op->builtin_code)) == 0) {
      nodes.push_back(index);
    }
  }
  return host->ReplaceNodeSubsetsWithDelegateKernels(
      host, registration, abi::IntArray(abi::NewIntArray(nodes)).get(), delegate);
}

}  // namespace

extern "C" DARTER_API TfLiteDelegate* tflite_plugin_create_delegate(
    const char* const* keys, const char* const* values, size_t count,
    void (* /*report*/)(const char*)) {
  for (size_t i = 0; i < count; ++i)
    (std::string_view(keys[i]) == "fault" ? fault : faulty_tensor) = values[i];
  auto* const delegate = new TfLiteDelegate{};
  delegate->Prepare = Claim;
  return delegate;
}

extern "C" DARTER_API void tflite_plugin_destroy_delegate(TfLiteDelegate* delegate) {
  delete delegate;
}

}  // namespace darter
