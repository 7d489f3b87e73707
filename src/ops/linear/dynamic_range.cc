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

DynamicQuantization DynamicQuantization::For(float low, float high, bool asymmetric) {
  if (!std::isfinite(low) || !std::isfinite(high)) {
    return {.scale = std::numeric_limits<float>::quiet_NaN()};
  }
  if (low == high) return {};
  if (!asymmetric) {
    const float range = std::max(-low, high);
    return {.scale = range / 127, .inverse_scale = 127 / range};
  }
  const double scale = (double{high} - low) / 255;
  return {.scale = static_cast<float>(scale),
          .zero_point = static_cast<int32_t>(std::round(-128 - low / scale)),
          .inverse_scale = 1 / static_cast<float>(scale)};
}

DynamicQuantization QuantizeDynamically(std::span<const float> values, bool asymmetric,
                                        int8_t* quantized) {
  float low = 0;
  float high = 0;
  for (const float value : values) {
    low = std::min(low, value);
    high = std::isnan(value) ? value : std::max(high, value);
  }
  const DynamicQuantization fit = DynamicQuantization::For(low, high, asymmetric);
  for (const float value : values) {
    *quantized++ = RoundToInt8(static_cast<float>(fit.zero_point) + value * fit.inverse_scale,
                               asymmetric ? -128 : -127);
  }
  return fit;
}

}  // namespace darter::ops
