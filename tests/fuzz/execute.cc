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
constexpr int kRuns = 2;         // The second meets the state that the first left.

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

// The outputs of the last run.
Result<Outputs> Interpret(const Model& model, Backend backend, int threads) {
  // TensorFlow is not under test, so it is never found.
  const InterpreterOptions options{
      .backend = backend, .threads = threads, .delegation = {.eager = {.library = "/dev/null"}}};
  ASSIGN_OR_RETURN(Interpreter interpreter, Interpreter::Create(model, options));
  int steps = 0;
  interpreter.CancelWhen([&] { return ++steps > kMostSteps; });
  Runner& main = interpreter.main();
  RETURN_IF_ERROR(main.Allocate());
  for (int run = 0; run < kRuns; ++run) {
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
Result<Outputs> RunOnMicro(std::span<const std::byte> file, const Graph& graph, bool loops_end) {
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
      return status;
    }
    arena = std::vector<std::byte>(wanted);
  }
  for (int run = 0; run < kRuns; ++run) {
    for (int i = 0; i < interpreter.num_inputs(); ++i) {
      Tensor input = interpreter.input(i);
      const bool known = !graph.subgraphs.empty() && i < std::ssize(graph.subgraphs[0].inputs);
      Fill(input, InputValues(graph, known ? graph.subgraphs[0].inputs[i] : kOmitted));
    }
    RETURN_IF_ERROR(interpreter.Invoke());
  }
  Outputs outputs;
  for (int i = 0; i < interpreter.num_outputs(); ++i) {
    const std::span<const std::byte> bytes = interpreter.output(i).raw();
    outputs.emplace_back(bytes.begin(), bytes.end());
  }
  return outputs;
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
    const DType type = info.tensor.type;
    return type == DType::kBool || type == DType::kResource ||
           (Name(type).find("int") != std::string_view::npos && BitsOf(type) >= 8);
  };
  const auto is_random = [](const Node& node) { return node.options.tag() == RandomOptions::kTag; };
  return std::ranges::all_of(graph.subgraphs, [&](const Subgraph& subgraph) {
    // Executors number their resources differently.
    const auto is_handle = [&](int32_t index) {
      return subgraph.tensors[index].tensor.type == DType::kResource;
    };
    return std::ranges::all_of(subgraph.tensors, is_whole) &&
           std::ranges::none_of(subgraph.outputs, is_handle) &&
           std::ranges::none_of(subgraph.nodes, is_random);
  });
}

Result<Model> LoadIsolated(Graph graph) {
  Isolate(graph);
  return Model::FromGraph(std::move(graph));
}

void Compare(const char* executor, const Result<Outputs>& got, const Result<Outputs>& expected,
             const Graph& graph) {
  if (!expected.ok() || !got.ok() || !IsExact(graph) || *got == *expected) return;
  std::fprintf(stderr, "The %s executor disagrees with the reference\n", executor);
  std::abort();
}

}  // namespace

std::span<const std::byte> InputValues(const Graph& graph, int32_t tensor) {
  const auto found = std::ranges::find(graph.metadata, InputName(tensor), &Metadata::name);
  return found != graph.metadata.end() ? found->bytes : std::span<const std::byte>();
}

void Execute(std::span<const std::byte> file) {
  const Result<Graph> graph = ReadTflite(file);
  const Result<Model> model = graph.ok() ? LoadIsolated(*graph) : graph.status();
  if (!model.ok()) {
    static_cast<void>(RunOnMicro(file, graph.ok() ? *graph : Graph(), false));
    return;
  }
  const int threads = 1 + static_cast<int>(file.size() / 16 % 3);
  const Result<Outputs> expected = Interpret(*model, Backend::kReference, 1);
  Compare("CPU", Interpret(*model, Backend::kCpu, threads), expected, *graph);
  Compare("microcontroller", RunOnMicro(file, *graph, expected.ok()), expected, *graph);
}

}  // namespace darter::fuzz
