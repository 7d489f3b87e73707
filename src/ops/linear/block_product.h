#pragma once

// The forms of FULLY_CONNECTED that scale their sums block by block: weights with blocks, a
// quant_spec, and a float16 input with integer weights, each row of which is one block.

#include "ops/linear/matmul.h"

namespace darter::ops {

bool IsBlockProduct(const LinearOperands& operands, const FullyConnectedOptions& options);

// Completes `params`, whose extents are set, and asks for scratch.
Status PrepareBlockProduct(OpContext& node, const FullyConnectedOptions& options,
                           FullyConnectedParams& params);

void EvalBlockProduct(OpContext& node);

}  // namespace darter::ops
