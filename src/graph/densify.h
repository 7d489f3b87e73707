#pragma once

#include "darter/graph.h"

namespace darter {

// Writes all the elements of a sparse constant of a validated graph to `dense`, which has room for
// its shape. Operators never see sparsity: they are given this form, so DENSIFY changes nothing.
void Densify(const TensorInfo& sparse, void* dense);

}  // namespace darter
