#pragma once

// FULLY_CONNECTED's option quant_spec names a recipe for multiplying floats by int2 weights. The
// input is rounded to int4, in blocks whose scales are powers of two.

#include <cstdint>
#include <span>

#include "darter/status.h"

namespace darter::ops {

struct QuantSpec {
  static constexpr int32_t kBlock = 32;

  // From a FlexBuffers map.
  static Result<QuantSpec> Parse(std::span<const uint8_t> option);

  // Rounds one block of the input and returns its scale, which an infinity or NaN makes NaN.
  float Quantize(const float* block, int8_t* quantized) const;

  float reach = 0;  // A block's scale is the least that spans its values in this many steps.
  float weights_zero_point = 0;
};

}  // namespace darter::ops
