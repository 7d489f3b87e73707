#pragma once

#include <cstdint>
#include <span>

namespace darter::ops {

// real = scale * (stored - zero_point)
struct DynamicQuantization {
  float scale = 1;
  int32_t zero_point = 0;
  float inverse_scale = 0;

  // Fits a range that holds zero into int8: from -127 to 127 about zero or, if asymmetric, using
  // all 256 steps. An infinity or NaN makes the scale NaN, so that it reaches every result.
  static DynamicQuantization For(float low, float high, bool asymmetric);
};

DynamicQuantization QuantizeDynamically(std::span<const float> values, bool asymmetric,
                                        int8_t* quantized);

}  // namespace darter::ops
