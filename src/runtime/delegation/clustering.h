#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace darter {

// A step of a plan, as far as its place in the order goes.
struct Dependent {
  std::span<const int32_t> inputs;
  std::span<const int32_t> outputs;
  bool has_effects = false;  // Such steps stay in their order.
  bool claimed = false;
};

struct Cluster {
  bool claimed = false;
  std::vector<int32_t> steps{};  // In rising order.
};

// Reorders steps, given in a valid order, into alternating runs of claimed and unclaimed ones. Each
// run takes all of its kind that can be ready, which is how LiteRT partitions too.
std::vector<Cluster> FindClusters(std::span<const Dependent> steps, size_t num_tensors);

}  // namespace darter
