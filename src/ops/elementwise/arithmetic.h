#pragma once

// The prepared parameters of binary arithmetic. `real_bounds` is the fused activation of operands
// that are not quantized; the other members are set for those that are.

#include <cstdint>

#include "ops/elementwise/requantizer.h"

namespace darter::ops {

// Brings a stored value to a fine scale that both operands share.
struct CommonScale {
  int32_t zero_point = 0;
  int32_t left_shift = 0;
  Multiplier multiplier{};

  constexpr int32_t operator()(int32_t stored) const {
    return Rescale((stored - zero_point) << left_shift, multiplier);
  }
};

// ADD is output(first(a) + second(b)), SUB is output(first(a) - second(b)), and SQUARED_DIFFERENCE
// squares that difference before output().
struct AddParams {
  Bounds<float> real_bounds{};
  CommonScale first{};
  CommonScale second{};
  Requantizer output{};
};

// MUL is output((a - first_zero_point) * (b - second_zero_point)). DIV has the same parameters.
struct MulParams {
  Bounds<float> real_bounds{};
  int32_t first_zero_point = 0;
  int32_t second_zero_point = 0;
  Requantizer output{};
};

// Quantized PRELU. A float one has no parameters.
struct PreluParams {
  int32_t input_zero_point = 0;
  int32_t alpha_zero_point = 0;
  Requantizer positive{};
  Requantizer negative{};  // Differs from `positive` only in its multiplier.

  constexpr int32_t operator()(int32_t input, int32_t alpha) const {
    const int32_t x = input - input_zero_point;
    return x >= 0 ? positive(x) : negative(x * (alpha - alpha_zero_point));
  }
};

}  // namespace darter::ops
