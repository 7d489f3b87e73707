#pragma once

// Layers that run a map over as many rows as follow each other in memory.

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "cpu/kernels/map.h"
#include "cpu/layers/lowering.h"

namespace darter::cpu {

// Counters and sizes, which have fewer, are quicker as reference kernels.
inline constexpr int64_t kLeastPlainElements = 32;

// A map with its parameters.
struct BoundMap {
  std::function<void(const MapCall&)> run{};  // Empty if the kernel does not exist.
  double cycles = 0;                          // For each element of the first input.
  size_t scratch_bytes = 0;

  // For profiles: a name if not the node's, and the earlier nodes whose work it does.
  std::string label{};
  std::vector<const StageNode*> absorbed{};
};

template <typename Params>
BoundMap Bind(Map<Params> map, const std::type_identity_t<Params>& params) {
  if (map.run == nullptr) return {};
  return {.run = [run = map.run, params](const MapCall& call) { run(params, call); },
          .cycles = map.cycles};
}

// Maps the elements of `inputs`, which broadcast to `output`. Fails if there is no kernel, or if
// the axes alternate between stretched and not more often than an image can tell.
bool EmitElementwise(Lowering& lowering, std::span<const ValueId> inputs, ValueId output,
                     BoundMap map);
// Maps one image to another of its extents, as the unlabelled last part of a node's work.
void EmitFinish(Lowering& lowering, const Image& input, const Image& output, BoundMap map);

// Maps each pixel, that is each run of the last axis, to one of the output.
bool EmitPixelwise(Lowering& lowering, ValueId input, ValueId output, BoundMap map);

}  // namespace darter::cpu
