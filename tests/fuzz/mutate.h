#pragma once

// Changes to a valid graph that leave it plausible enough to reach the kernels. While they are
// made, the inputs of the main subgraph hold their values as constants do.

#include <cstddef>
#include <cstdint>
#include <span>

#include "darter/graph.h"
#include "fuzz/choices.h"

namespace darter::fuzz {

using Mutation = void (*)(Graph& graph, Subgraph& subgraph, Choices& choose);

// Shapes, types, quantization or values.
void MutateTensors(Graph& graph, Subgraph& subgraph, Choices& choose);
// Operators, options or operands.
void MutateNodes(Graph& graph, Subgraph& subgraph, Choices& choose);
void MutateCustomOptions(Graph& graph, Subgraph& subgraph, Choices& choose);

// LLVMFuzzerCustomMutator for a model file: applies a few of `mutations`, and returns the new size.
size_t MutateFile(uint8_t* data, size_t size, size_t capacity, uint32_t seed,
                  std::span<const Mutation> mutations);

}  // namespace darter::fuzz
