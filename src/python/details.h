#pragma once

// A model's parts as the dictionaries that LiteRT's Python interpreter gives.

#include <nanobind/nanobind.h>

#include <cstdint>

#include "darter/graph.h"
#include "python/errors.h"

namespace darter::python {

nb::dict TensorDetails(const Subgraph& subgraph, int32_t index, const Shape& current_shape);

nb::dict NodeDetails(const Subgraph& subgraph, int32_t index);

// {key: {"inputs": {name: tensor}, "outputs": {name: tensor}}}
nb::dict SignatureDetails(const Graph& graph);

}  // namespace darter::python
