#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/kernels/map.h"
#include "cpu/kernels/table.h"
#include "ops/reduce/softmax.h"

namespace darter::cpu {

// For parameters whose `steps_q8` is 2^step_bits, and at most 2^24.
struct ByteSoftmax {
  size_t length = 1;
  int step_bits = 0;
  const ops::SoftmaxParams* params = nullptr;
};

struct ByteLogSoftmax {
  size_t length = 1;
  const ops::ByteLogSoftmax* params = nullptr;
};

struct WordSoftmax {
  size_t length = 1;
  const int16_t* knots = nullptr;  // The middle of the table of exponentials.
  const ops::Int16Softmax* params = nullptr;
};

// Maps whose unit is `length` elements, equal to the reference kernels bit for bit. If a unit has
// less than kWidestVector bytes, the input needs readable slack.
struct IntegerSoftmaxKernels {
  // Short units are taken in groups of up to this many elements.
  static constexpr size_t kGroupElements = 2048;
  // They need this scratch, and four bytes for each element of one unit.
  static constexpr size_t kScratch = 10 * kGroupElements;

  ByType<ByType<Map<ByteSoftmax>>> bytes;  // By input type, then output type.
  ByType<Map<ByteLogSoftmax>> log_of_bytes;
  Map<WordSoftmax> words;
};
DARTER_DECLARE_KERNELS(IntegerSoftmaxKernels)

}  // namespace darter::cpu
