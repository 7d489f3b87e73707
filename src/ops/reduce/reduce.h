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

// The prepared parameters of ARG_MAX and ARG_MIN.
struct ArgExtremeParams {
  int32_t length = 0;  // Of the axis.
  int64_t stride = 0;  // The elements behind each position on it.
};

}  // namespace darter::ops
