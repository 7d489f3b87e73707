#pragma once

// Transcendental functions in integer arithmetic. Quantized models are defined by these particular
// approximations, so every rounding step is part of the result.
//
// Qm.n is a signed number with m integer bits and n fraction bits. Q0.n stands for 1 by its
// maximum.

#include <cstdint>
#include <optional>

#include "base/fixed_point.h"

namespace darter::ops {

// e^x in Q0.31, for x <= 0 with 1 to 12 integer bits.
int32_t ExpOfNonPositive(int32_t x, int integer_bits);

// Results in Q0.15, for x with 1 to 6 integer bits; tanh also takes none.
int16_t LogisticQ15(int16_t x, int integer_bits);
int16_t TanhQ15(int16_t x, int integer_bits);

// 1 / x, for an integer x > 0.
Multiplier Reciprocal(int64_t x);

// 1 / sqrt(x), and 1 for x <= 1. The exponent is never positive, and the mantissa may be below
// 2^30.
Multiplier InverseSqrt(int64_t x);

// ln(x) in Q5.26, for x >= 1 with 19 fraction bits.
int32_t LogOfAtLeastOne(int64_t x);

// The exponent of the power of two that `scale` is within a thousandth of an octave of.
std::optional<int> PowerOfTwoExponent(float scale);

}  // namespace darter::ops
