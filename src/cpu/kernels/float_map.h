#pragma once

#include "cpu/kernels/map.h"
#include "cpu/kernels/table.h"
#include "ops/activation.h"

namespace darter::cpu {

struct NoParams {};

// x * logistic(linear * x + cubic * x^3).
struct Gate {
  float linear = 1;
  float cubic = 0;
};

// Elementwise maps of float32.
struct FloatMapKernels {
  using Plain = Map<NoParams>;
  using Clamped = Map<ops::Bounds<float>>;

  Plain abs, neg, square, sqrt, rsqrt, floor, ceil, round;
  Plain exp, log, sin, cos, logistic, tanh, elu, gelu, hard_swish;
  Clamped clamp;
  Map<float> leaky_relu;
  Map<float> divide_by;
  Map<Gate> gate;
  Map<int32_t> whole_power;  // For a positive exponent, which its time grows with.

  Plain power;
  Clamped add, sub, mul, div, squared_difference, maximum, minimum, prelu;
  Clamped mul_add;  // The product is rounded before the sum.
};
DARTER_DECLARE_KERNELS(FloatMapKernels)

}  // namespace darter::cpu
