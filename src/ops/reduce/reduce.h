#pragma once

#include <cstdint>

#include "darter/shape.h"
#include "ops/elementwise/requantizer.h"

namespace darter::ops {

// The prepared parameters of MEAN, SUM and the REDUCE_ operators.
struct ReduceParams {
  Shape kept{};       // The input's shape, with 1 on the reduced axes.
  int64_t count = 0;  // The inputs behind each output.

  // A quantized MEAN or SUM is output(sum of (x - input_zero_point)). MEAN's multiplier includes
  // the division by `count`, which can leave its mantissa below 2^30.
  int32_t input_zero_point = 0;
  Requantizer output{};
};

}  // namespace darter::ops
