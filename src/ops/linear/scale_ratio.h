#pragma once

#include <bit>
#include <cstdint>

#include "base/fixed_point.h"

namespace darter::ops {

// Gives a channel's multiplier from the scale of its weights, in a few integer instructions, so
// that no table of them takes RAM. Denormal scales and near ties come out wrong: check each first.
class ScaleRatio {
 public:
  ScaleRatio() = default;
  ScaleRatio(float input_scale, float output_scale) {
    const auto bits = std::bit_cast<uint64_t>(double{input_scale} / output_scale);
    mantissa_ = bits << 11 | uint64_t{1} << 63;
    exponent_ = static_cast<int32_t>(bits >> 52) - 1023;
  }

  Multiplier Times(float scale) const {
    const auto bits = std::bit_cast<uint32_t>(scale);
    const uint64_t factor = bits << 8 | uint32_t{1} << 31;
    uint64_t product = factor * (mantissa_ >> 32) + (factor * (mantissa_ & UINT32_MAX) >> 32);
    int32_t exponent = exponent_ + static_cast<int32_t>(bits >> 23) - 127 + 2;
    if (product >> 63 == 0) {
      product <<= 1;
      --exponent;
    }
    if (exponent < -31) return {};
    return {static_cast<int32_t>((static_cast<uint32_t>(product >> 32) + 1) >> 1), exponent};
  }

 private:
  uint64_t mantissa_ = 0;  // Its top bit stands for 1.
  int32_t exponent_ = 0;
};

}  // namespace darter::ops
