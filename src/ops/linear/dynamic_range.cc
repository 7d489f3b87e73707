#include "ops/linear/dynamic_range.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace darter::ops {
namespace {

// NaN, which a denormal range makes of zero, becomes `low`.
int8_t RoundToInt8(float value, float low) {
  return static_cast<int8_t>(std::round(value > low ? std::min(value, 127.0F) : low));
}

}  // namespace

DynamicQuantization QuantizeDynamically(std::span<const float> values, bool asymmetric,
                                        int8_t* quantized) {
  float low = 0;
  float high = 0;
  bool finite = true;
  for (const float value : values) {
    low = std::min(low, value);
    high = std::max(high, value);
    finite = finite && std::isfinite(value);
  }
  if (!finite || low == high) {
    std::fill_n(quantized, values.size(), 0);
    return {.scale = finite ? 1 : std::numeric_limits<float>::quiet_NaN()};
  }
  if (!asymmetric) {
    const float range = std::max(-low, high);
    const float inverse = 127 / range;
    for (const float value : values) *quantized++ = RoundToInt8(value * inverse, -127);
    return {.scale = range / 127};
  }
  const double scale = (double{high} - low) / 255;
  const auto zero_point = static_cast<float>(std::round(-128 - low / scale));
  const float inverse = 1 / static_cast<float>(scale);
  for (const float value : values) *quantized++ = RoundToInt8(zero_point + value * inverse, -128);
  return {.scale = static_cast<float>(scale), .zero_point = static_cast<int32_t>(zero_point)};
}

}  // namespace darter::ops
