#pragma once

// Runs a model file on every executor. The values of input tensor N of the main subgraph travel in
// the file, as the metadata that InputName gives, and repeat if they are too few.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "darter/graph.h"

namespace darter::fuzz {

inline std::string InputName(int32_t tensor) { return "input " + std::to_string(tensor); }
std::span<const std::byte> InputValues(const Graph& graph, int32_t tensor);

// Errors are welcome. It aborts if the executors give different results for a model of integers.
void Execute(std::span<const std::byte> file);

}  // namespace darter::fuzz
