#pragma once

#include <algorithm>

#include "darter/tensor.h"

namespace darter {

inline bool SameBlocks(const BlockQuantization* a, const BlockQuantization* b) {
  if (a == nullptr || b == nullptr) return a == b;
  const auto same = [](const Tensor& x, const Tensor& y) {
    return x.data == y.data && x.type == y.type && x.shape == y.shape;
  };
  return a->shape == b->shape && a->given_by_size == b->given_by_size &&
         same(a->scales, b->scales) && same(a->zero_points, b->zero_points);
}

inline bool SameQuantization(const Quantization& a, const Quantization& b) {
  return std::ranges::equal(a.scales, b.scales) &&
         std::ranges::equal(a.zero_points, b.zero_points) && a.axis == b.axis &&
         SameBlocks(a.blocks, b.blocks);
}

}  // namespace darter
