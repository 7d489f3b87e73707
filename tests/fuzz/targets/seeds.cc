// Linked into a copy of the C++ tests, whose graphs are made to reach each rule and pass of the CPU
// compiler. It writes every small graph that they load to the working folder, as a seed.

#include <cstdlib>
#include <random>
#include <string>
#include <vector>

#include "darter/model.h"
#include "format/graph_storage.h"
#include "format/writer.h"
#include "fuzz/execute.h"
#include "toolkit/file.h"

namespace darter::fuzz {
namespace {

constexpr size_t kLargest = 60'000;

template <typename T, typename Distribution>
std::span<const std::byte> Draw(Graph& graph, Distribution distribution) {
  std::mt19937 random(graph.metadata.size());
  std::vector<T> values(61);  // A prime, so that rows differ when the values repeat.
  for (T& value : values) value = static_cast<T>(distribution(random));
  return KeepBytes(graph, std::as_bytes(std::span(values)));
}

std::span<const std::byte> ValuesOf(Graph& graph, DType type) {
  if (type == DType::kFloat32) return Draw<float>(graph, std::uniform_real_distribution(-2.0, 2.0));
  if (type == DType::kInt32) return Draw<int32_t>(graph, std::uniform_int_distribution(0, 3));
  return Draw<uint16_t>(graph, std::uniform_int_distribution(0, 0xFFFF));
}

void WriteSeed(Graph graph) {
  const Subgraph& main = graph.subgraphs[0];
  for (const int32_t input : main.inputs) {
    graph.metadata.push_back(
        {Keep(graph, InputName(input)), ValuesOf(graph, main.tensors[input].tensor.type)});
  }
  const std::vector<std::byte> file = WriteTflite(graph, DataPlacement::kInside);
  if (file.size() > kLargest) return;
  const std::string_view bytes(reinterpret_cast<const char*>(file.data()), file.size());
  const std::string name = "test" + std::to_string(std::hash<std::string_view>()(bytes));
  if (!WriteFile(name, bytes).ok()) std::abort();
}

}  // namespace

// The linker sends calls of Model::FromGraph to the second.
Result<Model> Load(Graph graph) asm("__real_" DARTER_FROM_GRAPH);
Result<Model> LoadAndWrite(Graph graph) asm("__wrap_" DARTER_FROM_GRAPH);

Result<Model> LoadAndWrite(Graph graph) {
  Result<Model> model = Load(std::move(graph));
  if (model.ok()) WriteSeed(model->graph());
  return model;
}

}  // namespace darter::fuzz
