#include <algorithm>
#include <cstring>
#include <vector>

#include "format/graph_storage.h"
#include "format/reader.h"
#include "format/writer.h"
#include "fuzz/execute.h"
#include "fuzz/mutate.h"
#include "graph/validate.h"

namespace darter::fuzz {
namespace {

constexpr int kAttempts = 20;

void AttachInputs(Graph& graph) {
  Subgraph& main = graph.subgraphs[0];
  for (const int32_t index : main.inputs) {
    const std::span<const std::byte> values = InputValues(graph, index);
    if (!values.empty()) SetConstantData(main.tensors[index].tensor, KeepBytes(graph, values));
  }
}

void DetachInputs(Graph& graph) {
  Subgraph& main = graph.subgraphs[0];
  graph.metadata.clear();
  for (const int32_t index : main.inputs) {
    Tensor& input = main.tensors[index].tensor;
    graph.metadata.push_back({Keep(graph, InputName(index)), input.raw()});
    SetConstantData(input, {});
  }
}

}  // namespace

size_t MutateFile(uint8_t* data, size_t size, size_t capacity, uint32_t seed,
                  std::span<const Mutation> mutations) {
  Result<Graph> original = ReadTflite(std::as_bytes(std::span(data, size)));
  if (!original.ok() || !Validate(*original).ok()) return size;
  AttachInputs(*original);
  Choices choose(seed);
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    Graph graph = *original;
    do {
      Subgraph& subgraph = choose.OneIn(2) ? graph.subgraphs[0] : choose.Among(graph.subgraphs);
      if (subgraph.tensors.empty() || subgraph.nodes.empty()) continue;
      choose.Among(mutations)(graph, subgraph, choose);
    } while (choose.OneIn(3));
    DetachInputs(graph);
    if (!Validate(graph).ok()) continue;
    const std::vector<std::byte> file = WriteTflite(graph, DataPlacement::kInside);
    if (file.size() > capacity) continue;
    std::memcpy(data, file.data(), file.size());
    return file.size();
  }
  return size;
}

}  // namespace darter::fuzz
