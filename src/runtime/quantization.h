#pragma once

#include <algorithm>

#include "darter/tensor.h"

namespace darter {

inline bool SameQuantization(const Quantization& a, const Quantization& b) {
  return std::ranges::equal(a.scales, b.scales) &&
         std::ranges::equal(a.zero_points, b.zero_points) && a.axis == b.axis &&
         a.blocks.block_size == b.blocks.block_size && a.blocks.scales == b.blocks.scales &&
         a.blocks.scale_type == b.blocks.scale_type;
}

}  // namespace darter
