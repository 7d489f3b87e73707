#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/kernels/float_map.h"
#include "cpu/kernels/table.h"

namespace darter::cpu {

// Of 2 * `pairs` samples, where `pairs` is a power of two.
struct RealFftPlan {
  size_t pairs = 1;
  size_t given = 0;                // Samples in a row of the input, which is cropped or padded.
  const int32_t* slots = nullptr;  // Each index below `pairs`, with its bits reversed.
  const double* roots = nullptr;   // The cosine and sine of -pi k / pairs, for k up to `pairs`.
};

// Like the reference kernels, these work in float64. A quiet bin beside a loud one so keeps its
// digits, which matters to the logarithm that usually follows.
struct FourierKernels {
  int32_t rows_at_once = 0;
  // It takes 24 * rows_at_once * (pairs + 1) bytes of scratch.
  void (*real_fft)(const RealFftPlan& plan, const float* input, size_t rows, float* output,
                   void* scratch) = nullptr;
  Map<NoParams> complex_abs;
};
DARTER_DECLARE_KERNELS(FourierKernels)

}  // namespace darter::cpu
