#pragma once

#include <cstdint>

#include "cpu/layers/convolution.h"
#include "cpu/layers/operand.h"
#include "cpu/layers/panels.h"
#include "cpu/weight_cache.h"

namespace darter::cpu {

// Which of the ways to multiply a dense convolution is the fastest.
struct DenseMethod {
  static DenseMethod Choose(const Lowering& lowering, const Convolution& convolution);

  const GemmKernels::Set& Kernels(const GemmKernels& level, const Convolution& convolution) const;
  Encoding InputEncoding(const Convolution& convolution) const;
  // By how much each packed weight falls short of its value.
  int32_t WeightsOffset(const Convolution& convolution) const;
  // Whether to find the channels that are zero in all the pixels of a tile, and skip them.
  bool SkipsZeros(const Lowering& lowering, const Convolution& convolution,
                  const PackedWeights& weights) const;

  Form form = Form::kFloat;
  bool with_remainders = false;
  bool widened = false;
  Rounds rounds = Rounds::kNone;
  int32_t pixels = 1;  // Per group of columns.
};

}  // namespace darter::cpu
