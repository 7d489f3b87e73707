#pragma once

#include "darter/graph.h"
#include "darter/status.h"

namespace darter {

// Whether the data, sparsity and quantization of one of the subgraph's tensors fit its shape.
Status ValidateTensor(const Subgraph& subgraph, const TensorInfo& info);

}  // namespace darter
