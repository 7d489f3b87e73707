#pragma once

// The format of saved state. Integers are little-endian.
//   "DRST", u32 version, u64 fingerprint of the model's structure, u64 count of entries
//   each entry: u64 size and bytes of its key, u8 type, u8 rank, an i32 per extent,
//               u64 size and bytes of its contents
//   u64 checksum of all that precedes it

#include <cstddef>
#include <span>
#include <vector>

#include "darter/graph.h"
#include "runtime/state.h"

namespace darter {

std::vector<std::byte> EncodeState(const Graph& graph, std::span<const State::Entry> entries);

// The entries point into `saved`.
Result<std::vector<State::Entry>> DecodeState(const Graph& graph, std::span<const std::byte> saved);

}  // namespace darter
