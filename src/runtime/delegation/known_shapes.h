#pragma once

// Infers shapes for delegates that need them, with nothing compiled. Where only a run could tell,
// it expects what the model declares or what a loop starts with, so the runs must be watched.

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "darter/graph.h"

namespace darter {

struct Engine;

using MaybeShapes = std::vector<std::optional<Shape>>;

struct SubgraphShapes {
  MaybeShapes tensors;
  // By node: whether the shapes of its outputs follow from those of its inputs.
  std::vector<bool> is_static;
};

class KnownShapes {
 public:
  explicit KnownShapes(Engine& engine);

  // Has `subgraph` start from these shapes of its tensors, not the declared ones.
  void Start(int32_t subgraph, MaybeShapes tensors) { Infer(subgraph, std::move(tensors)); }
  // A subgraph has the shapes of the first call to it that was met.
  const SubgraphShapes& Of(int32_t subgraph);

 private:
  class Pass;

  MaybeShapes Declared(int32_t subgraph) const;
  const SubgraphShapes& Infer(int32_t subgraph, MaybeShapes tensors);
  // The shapes of the outputs of a call.
  MaybeShapes Call(int32_t subgraph, std::span<const std::optional<Shape>> arguments);

  Engine& engine_;
  const Graph& graph_;
  std::map<int32_t, SubgraphShapes> subgraphs_;
};

}  // namespace darter
