#include "runtime/delegation/clustering.h"

#include <algorithm>

#include "darter/graph.h"

namespace darter {

std::vector<Cluster> FindClusters(std::span<const Dependent> steps, size_t num_tensors) {
  // Kinds alternate, so a step's cluster is the first of its kind that is no earlier than any of
  // those that it waits for.
  std::vector<Cluster> clusters;
  std::vector<size_t> written_in(num_tensors);
  size_t last_effect_in = 0;
  for (int32_t index = 0; index < std::ssize(steps); ++index) {
    const Dependent& step = steps[index];
    size_t cluster = step.has_effects ? last_effect_in : 0;
    for (const int32_t input : step.inputs) {
      if (input != kOmitted) cluster = std::max(cluster, written_in[input]);
    }
    if (cluster < clusters.size() && clusters[cluster].claimed != step.claimed) ++cluster;
    if (cluster == clusters.size()) clusters.push_back({.claimed = step.claimed});
    clusters[cluster].steps.push_back(index);
    for (const int32_t output : step.outputs) written_in[output] = cluster;
    if (step.has_effects) last_effect_in = cluster;
  }
  return clusters;
}

}  // namespace darter
