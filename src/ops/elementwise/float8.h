#pragma once

// The two 8-bit float types. E5M2 is laid out like IEEE's types. E4M3 has no infinity, and its one
// NaN has every exponent and fraction bit set.

#include <cstdint>

#include "darter/dtype.h"

namespace darter::ops {

float DecodeFloat8(uint8_t bits, DType type);

// Rounds to nearest even. What is too large becomes infinity, or NaN in E4M3.
uint8_t EncodeFloat8(float value, DType type);

}  // namespace darter::ops
