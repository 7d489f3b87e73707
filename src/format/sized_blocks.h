#pragma once

#include <cstdint>

#include "darter/status.h"
#include "darter/tensor.h"

namespace darter {

// Blocks of `size` elements of the last axis of `shape`. Their scales and zero points, if there are
// any, come in row-major order and any shape.
Result<BlockQuantization> SizedBlocks(const Shape& shape, int32_t size, const Tensor& scales,
                                      const Tensor& zero_points = {});

}  // namespace darter
