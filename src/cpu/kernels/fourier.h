#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/kernels/float_map.h"
#include "cpu/kernels/table.h"

namespace darter::cpu {

// Of `count` complex numbers, or twice as many real ones. Its only prime factors are 2, 3 and 5.
struct FftPlan {
  size_t count = 1;
  const int32_t* slots = nullptr;  // Each index with its digits reversed: base 5, then 3, then 2.
  const double* roots = nullptr;   // The cosine and sine of -pi k / count, for k up to 2 * count.
};

// Strides are in real numbers.
template <typename T>
struct Lines {
  T* first = nullptr;
  size_t stride = 0;
};

// Like the reference kernels, these work in float64. A quiet bin beside a loud one so keeps its
// digits, which matters to the logarithm that usually follows.
struct FourierKernels {
  // The rows of samples are cropped or padded to fit.
  template <typename Bin>
  using Forward = void (*)(const FftPlan& plan, Lines<const float> samples, size_t rows,
                           Lines<Bin> bins, void* scratch);

  // Each transform takes 32 * rows_at_once * (count + 1) bytes of scratch.
  int32_t rows_at_once = 0;
  Forward<float> forward = nullptr;
  Forward<double> forward_wide = nullptr;
  void (*inverse)(const FftPlan& plan, Lines<const double> bins, size_t rows, double scale,
                  float* samples, void* scratch) = nullptr;
  // Of every column, in place. A row is a multiple of rows_at_once complex numbers.
  void (*columns)(const FftPlan& plan, Lines<double> plane, bool inverse, void* scratch) = nullptr;
  Map<NoParams> complex_abs;
};
DARTER_DECLARE_KERNELS(FourierKernels)

}  // namespace darter::cpu
