#pragma once

#include <cstdint>

#include "cpu/layers/convolution.h"
#include "cpu/weight_cache.h"

namespace darter::cpu {

// Which of the ways to multiply a dense convolution is the fastest.
struct DenseMethod {
  static DenseMethod Choose(const Lowering& lowering, const Convolution& convolution);

  // Whether to find the channels that are zero in all the pixels of a tile, and skip them.
  bool SkipsZeros(const Lowering& lowering, const Convolution& convolution,
                  const PackedWeights& weights) const;

  Form form;
  bool with_remainders;
  bool widened;
  int32_t pixels;  // Per group of columns.
};

}  // namespace darter::cpu
