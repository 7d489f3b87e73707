#pragma once

// Byte weights less their zero point, for Form::kQuads. Such a weight may not fit a byte, and with
// no dot product, x86 saturates the sum of two products unless the two weights add up to at most
// 128. Weights are packed with what fits, and the rest are a few more groups to multiply. In models
// with one scale per tensor, as uint8 ones are, hardly any weight is that large.

#include <cstdint>
#include <span>
#include <vector>

#include "cpu/kernels/gemm.h"
#include "cpu/layers/convolution.h"
#include "cpu/weight_cache.h"

namespace darter::cpu {

// Whether a sample of the weights says that this is the fastest way to multiply them.
bool PrefersRemainders(const Convolution& convolution, const GemmKernels& kernels);

// Adds `offset` to each weight of a packed panel whose groups have `group_bytes`, and whose
// segments have `segment_groups`.
Remainders TakeRemainders(std::span<int8_t> panel, size_t group_bytes, size_t segment_groups,
                          int32_t offset, bool pairs_saturate);

}  // namespace darter::cpu
