#pragma once

#include <string>

#include "darter/graph.h"

namespace darter {

// A valid graph that uses every part of the file format.
Graph SampleGraph();

// All that a graph says, with every byte that it points to, for comparing.
std::string Dump(const Graph& graph);

}  // namespace darter
