#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "cpu/layers/lowering.h"

namespace darter::cpu {

// The operands of an elementwise operator. Each input has the output's height, width and channels,
// or is one row that, repeated, makes up every row of the output.
struct Broadcast {
  std::vector<Image> inputs;
  Image output;
};

// Emits layers that write out the rows of inputs which are neither.
std::optional<Broadcast> EmitBroadcast(Lowering& lowering, std::span<const ValueId> inputs,
                                       ValueId output);

// Fills `bytes` with copies of a pattern whose size divides that.
void Tile(const std::byte* pattern, size_t pattern_bytes, size_t bytes, std::byte* output);

}  // namespace darter::cpu
