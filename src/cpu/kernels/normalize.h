#pragma once

#include <cstddef>

#include "cpu/kernels/map.h"
#include "cpu/kernels/table.h"
#include "ops/reduce/softmax.h"

namespace darter::cpu {

struct Softmax {
  size_t length = 1;
  float beta = 1;
};

// For parameters whose `steps_q8` is 2^step_bits, and at most 2^24.
struct ByteSoftmax {
  size_t length = 1;
  int step_bits = 0;
  const ops::SoftmaxParams* params = nullptr;
};

struct WordSoftmax {
  size_t length = 1;
  const int16_t* knots = nullptr;  // The middle of the table of exponentials.
  const ops::Int16Softmax* params = nullptr;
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

// Maps whose unit is `length` elements. Their input needs readable slack.
struct NormalizeKernels {
  // Short units are taken in groups of up to this many elements.
  static constexpr size_t kGroupElements = 2048;
  static constexpr size_t kMostInGroup = 16;
  // A softmax needs this scratch, and four bytes for each element of one unit.
  static constexpr size_t kSoftmaxScratch = 4 * kGroupElements + 512;

  Map<Softmax> softmax, log_softmax;
  ByType<ByType<Map<ByteSoftmax>>> byte_softmax;  // By input type, then output type.
  Map<WordSoftmax> word_softmax;
  Map<Norm> norm;
};
DARTER_DECLARE_KERNELS(NormalizeKernels)

}  // namespace darter::cpu
