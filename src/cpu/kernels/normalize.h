#pragma once

#include <cstddef>

#include "cpu/kernels/map.h"
#include "cpu/kernels/table.h"

namespace darter::cpu {

struct Softmax {
  size_t length = 1;
  float beta = 1;
};

// (x - mean) / max(sqrt(sum of (x - mean)^2 / divisor + epsilon), least_root) * gain + bias.
struct Norm {
  size_t length = 1;
  bool centred = false;  // Otherwise the mean is taken as zero.
  float divisor = 1;
  float epsilon = 0;
  float least_root = 0;
  const float* gains = nullptr;  // Both have `length` elements and readable slack.
  const float* biases = nullptr;
};

// Maps of float32 whose unit is `length` elements. If that is less than kWidestVector bytes, their
// input needs readable slack.
struct NormalizeKernels {
  // Short units are taken in groups of up to this many elements.
  static constexpr size_t kGroupElements = 2048;
  static constexpr size_t kMostInGroup = 16;
  // A softmax needs this scratch, and four bytes for each element of one unit.
  static constexpr size_t kSoftmaxScratch = 4 * kGroupElements + 512;

  Map<Softmax> softmax, log_softmax;
  Map<Norm> norm;
};
DARTER_DECLARE_KERNELS(NormalizeKernels)

}  // namespace darter::cpu
