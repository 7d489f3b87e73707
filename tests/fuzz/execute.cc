#include "fuzz/execute.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <optional>
#include <vector>

#include "base/check.h"
#include "darter/interpreter.h"
#include "darter/micro.h"
#include "format/graph_storage.h"
#include "format/reader.h"
#include "fuzz/limit.h"
#include "ops/table.h"

namespace darter::fuzz {
namespace {

constexpr int kMostSteps = 400;  // A valid model may loop for ever.

using Outputs = std::vector<std::vector<std::byte>>;

void Fill(Tensor& input, std::span<const std::byte> values) {
  const std::span<std::byte> bytes = input.raw();
  std::ranges::fill(bytes, std::byte{0});
  for (size_t at = 0; at < bytes.size() && !values.empty(); at += values.size()) {
    std::copy_n(values.begin(), std::min(values.size(), bytes.size() - at), &bytes[at]);
  }
  if (input.type != DType::kBool) return;
  for (std::byte& value : bytes) value &= std::byte{1};
}

Status Feed(Runner& runner, const Graph& graph) {
  for (const int32_t index : runner.inputs()) {
    Tensor input = runner.tensor(index);
    const std::span<const std::byte> values = InputValues(graph, index);
    if (input.type == DType::kString && !values.empty()) {
      SetConstantData(input, values);
      RETURN_IF_ERROR(runner.Write(index, input));
    } else if (BitsOf(input.type) != 0) {
      Fill(input, values);
    }
  }
  return {};
}

// The outputs of the second of two runs, which also meets the state that the first left.
Result<Outputs> Interpret(const Model& model, Backend backend) {
  // TensorFlow is not under test, so it is never found.
  const InterpreterOptions options{.backend = backend,
                                   .delegation = {.eager = {.library = "/dev/null"}}};
  ASSIGN_OR_RETURN(Interpreter interpreter, Interpreter::Create(model, options));
  int steps = 0;
  interpreter.CancelWhen([&] { return ++steps > kMostSteps; });
  Runner& main = interpreter.main();
  RETURN_IF_ERROR(main.Allocate());
  for (int run = 0; run < 2; ++run) {
    RETURN_IF_ERROR(Feed(main, model.graph()));
    RETURN_IF_ERROR(main.Invoke());
  }
  Outputs outputs;
  for (const int32_t index : main.outputs()) {
    ASSIGN_OR_RETURN(const Tensor* output, main.Read(index));
    outputs.emplace_back(output->raw().begin(), output->raw().end());
  }
  return outputs;
}

// Nothing cancels a run there, so it gets loops only if they are known to end.
void RunOnMicro(std::span<const std::byte> file, const Graph& graph, bool loops_end) {
  std::vector<const Operator*> operators;
  for (const Operator* op : ops::AllOperators()) {
    const bool loops = op->code == OpCode::kWhile || op->code == OpCode::kStablehloWhile;
    if (loops_end || !loops) operators.push_back(op);
  }
  micro::Interpreter interpreter;
  std::vector<std::byte> arena(4096);
  while (true) {
    const Status status = interpreter.Load(file, operators, arena);
    if (status.ok()) break;
    const size_t wanted = interpreter.arena_bytes();
    if (status.code() != StatusCode::kOutOfMemory || wanted <= arena.size() ||
        wanted > kMostBytes) {
      return;
    }
    arena = std::vector<std::byte>(wanted);
  }
  for (int i = 0; i < interpreter.num_inputs(); ++i) {
    Tensor input = interpreter.input(i);
    const bool known = !graph.subgraphs.empty() && i < std::ssize(graph.subgraphs[0].inputs);
    Fill(input, InputValues(graph, known ? graph.subgraphs[0].inputs[i] : kOmitted));
  }
  static_cast<void>(interpreter.Invoke());
}

// Gives each array an allocation of its own, whose ends the sanitizer guards.
void Isolate(Graph& graph) {
  for (Subgraph& subgraph : graph.subgraphs) {
    for (TensorInfo& info : subgraph.tensors) {
      Quantization& quantization = info.tensor.quantization;
      quantization.scales = KeepCopy(graph, quantization.scales);
      quantization.zero_points = KeepCopy(graph, quantization.zero_points);
      if (info.is_constant()) SetConstantData(info.tensor, KeepBytes(graph, info.tensor.raw()));
    }
    for (TensorInfo& info : subgraph.tensors) {
      if (info.tensor.quantization.blocks == nullptr) continue;
      BlockQuantization blocks = *info.tensor.quantization.blocks;
      blocks.scales.data = subgraph.tensors[info.block_scales].tensor.data;
      if (blocks.has_zero_points()) {
        blocks.zero_points.data = subgraph.tensors[info.block_zero_points].tensor.data;
      }
      info.tensor.quantization.blocks = &Keep(graph, blocks);
    }
    for (Node& node : subgraph.nodes) node.custom_options = KeepCopy(graph, node.custom_options);
  }
}

bool IsExact(const Graph& graph) {
  const auto is_whole = [](const TensorInfo& info) {
    return Name(info.tensor.type).find("int") != std::string_view::npos &&
           BitsOf(info.tensor.type) >= 8;
  };
  const auto is_random = [](const Node& node) { return node.options.tag() == RandomOptions::kTag; };
  return std::ranges::all_of(graph.subgraphs, [&](const Subgraph& subgraph) {
    return std::ranges::all_of(subgraph.tensors, is_whole) &&
           std::ranges::none_of(subgraph.nodes, is_random);
  });
}

// Whether the reference backend ran it to the end.
bool RunOnBackends(Graph graph) {
  Isolate(graph);
  const Result<Model> model = Model::FromGraph(std::move(graph));
  if (!model.ok()) return false;
  const Result<Outputs> expected = Interpret(*model, Backend::kReference);
  const Result<Outputs> got = Interpret(*model, Backend::kCpu);
  if (expected.ok() && got.ok() && IsExact(model->graph()) && *got != *expected) {
    std::fputs("The backends disagree\n", stderr);
    std::abort();
  }
  return expected.ok();
}

}  // namespace

std::string InputName(int32_t tensor) { return "input " + std::to_string(tensor); }

std::span<const std::byte> InputValues(const Graph& graph, int32_t tensor) {
  const auto found = std::ranges::find(graph.metadata, InputName(tensor), &Metadata::name);
  return found != graph.metadata.end() ? found->bytes : std::span<const std::byte>();
}

void Execute(std::span<const std::byte> file) {
  const Result<Graph> graph = ReadTflite(file);
  if (graph.ok()) {
    RunOnMicro(file, *graph, RunOnBackends(*graph));
  } else {
    RunOnMicro(file, {}, false);
  }
}

}  // namespace darter::fuzz
