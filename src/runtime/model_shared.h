#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>

#include "cpu/compiler.h"
#include "darter/graph.h"
#include "darter/model.h"
#include "stage/constant_cache.h"

namespace darter {

// The Value::constant_id of a tensor, unless it has the data of an earlier one.
constexpr int64_t ConstantId(int32_t subgraph, int32_t tensor) {
  return int64_t{subgraph} << 32 | tensor;
}

struct Model::Shared {
  explicit Shared(Graph valid_graph);

  // Constants with one buffer and one description have one id, so that they are packed once.
  int64_t IdOfConstant(int32_t subgraph, int32_t tensor) const;

  const Graph graph;
  const std::shared_ptr<cpu::WeightCache> weights = cpu::NewWeightCache();
  ConstantCache constants;

 private:
  std::unordered_map<int64_t, int64_t> duplicates_;
};

}  // namespace darter
