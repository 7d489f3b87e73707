#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "darter/graph.h"

namespace darter {

// Where constants, metadata and custom options go. A FlatBuffer holds less than 2 GiB.
enum class DataPlacement : uint8_t { kInside, kAfter };

// Writes the graph as it is, valid or not. WriteTflite chooses the placement by size.
std::vector<std::byte> WriteTflite(const Graph& graph, DataPlacement placement);

}  // namespace darter
