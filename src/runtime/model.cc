#include "darter/model.h"

#include "base/check.h"
#include "base/out_of_memory.h"
#include "format/reader.h"
#include "graph/validate.h"
#include "runtime/model_shared.h"
#include "runtime/quantization.h"

namespace darter {

Model::Shared::Shared(Graph valid_graph) : graph(std::move(valid_graph)) {
  struct First {
    const Tensor* tensor;
    int64_t id;
  };
  std::unordered_map<const void*, First> by_data;
  for (int32_t subgraph = 0; subgraph < std::ssize(graph.subgraphs); ++subgraph) {
    const std::vector<TensorInfo>& tensors = graph.subgraphs[subgraph].tensors;
    for (int32_t index = 0; index < std::ssize(tensors); ++index) {
      if (!tensors[index].is_constant() || tensors[index].sparsity != nullptr) continue;
      const Tensor& tensor = tensors[index].tensor;
      const int64_t id = ConstantId(subgraph, index);
      const First first = by_data.try_emplace(tensor.data, First{&tensor, id}).first->second;
      if (first.id != id && first.tensor->type == tensor.type &&
          first.tensor->shape == tensor.shape &&
          SameQuantization(first.tensor->quantization, tensor.quantization)) {
        duplicates_[id] = first.id;
      }
    }
  }
}

int64_t Model::Shared::IdOfConstant(int32_t subgraph, int32_t tensor) const {
  const int64_t id = ConstantId(subgraph, tensor);
  const auto duplicate = duplicates_.find(id);
  return duplicate == duplicates_.end() ? id : duplicate->second;
}

Result<Model> Model::FromFile(const std::string& path) {
  ASSIGN_OR_RETURN(Graph graph, CatchOutOfMemory([&] { return ReadTfliteFile(path); }));
  return FromGraph(std::move(graph));
}

Result<Model> Model::FromBytes(std::span<const std::byte> bytes,
                               std::shared_ptr<const void> owner) {
  ASSIGN_OR_RETURN(Graph graph,
                   CatchOutOfMemory([&] { return ReadTflite(bytes, std::move(owner)); }));
  return FromGraph(std::move(graph));
}

Result<Model> Model::FromGraph(Graph graph) {
  return CatchOutOfMemory([&]() -> Result<Model> {
    RETURN_IF_ERROR(Validate(graph));
    return Model(std::make_shared<Shared>(std::move(graph)));
  });
}

const Graph& Model::graph() const { return shared_->graph; }

}  // namespace darter
