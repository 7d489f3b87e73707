#pragma once

// The two halves of ops::QuantizeDynamically.

#include <cstddef>
#include <cstdint>

#include "cpu/kernels/epilogue.h"
#include "cpu/kernels/table.h"

namespace darter::cpu {

struct SamplingKernels {
  // Widens `range`, a low and a high, to hold the values. Anything not finite makes the high NaN.
  void (*widen_range)(const float* values, size_t count, float* range) = nullptr;
  void (*quantize)(const float* values, size_t count, const Sample& sample, float lowest,
                   int8_t* output) = nullptr;
};
DARTER_DECLARE_KERNELS(SamplingKernels)

}  // namespace darter::cpu
