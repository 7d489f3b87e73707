#pragma once

// Which nodes run together, a row at a time.

#include <cstdint>
#include <optional>
#include <span>

#include "micro/load/lifetimes.h"
#include "micro/row_schedule.h"
#include "micro/workspace.h"

namespace darter::micro {

struct ChainNeeds {
  uint8_t held_rows[kMaxChain] = {};  // Of the output of each node but the last.
  // Whether the output grows over the input, which first moves up by `input_shift`.
  bool overwrites_input = false;
  uint32_t input_shift = 0;
  uint64_t bytes = 0;  // Beyond what is live before the chain.
};

// None if the nodes cannot form a chain.
std::optional<ChainNeeds> MeasureChain(const Frame& frame, const Lifetimes& lifetimes,
                                       std::span<const NodeRecord> nodes);

// Sets each node's `chain` for the lowest peak of memory, with as few nodes in chains as reach it.
Status ChooseChains(const Frame& frame, const Lifetimes& lifetimes,
                    std::span<const uint32_t> scratch_bytes, Workspace& workspace);

}  // namespace darter::micro
