#include "ops/linear/quant_spec.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/check.h"
#include "base/flex.h"

namespace darter::ops {

Result<QuantSpec> QuantSpec::Parse(std::span<const uint8_t> option) {
  const FlexValue map = FlexValue::Root(option);
  const std::string_view name = map["spec"].String();
  const bool centred = name == "cint2_fp32_int4_e8m0_drq";
  if (!centred && name != "int2_fp32_int4_e8m0_drq") {
    return Unsupported("quant_spec names the unknown recipe '{}'", name);
  }
  const float dilation = map["act_dilation"].Float(-1);
  REQUIRE(dilation >= 0 && std::isfinite(dilation),
          "quant_spec needs an act_dilation that is finite and not negative");
  return QuantSpec{.reach = 7 + dilation, .weights_zero_point = centred ? -0.5F : 0};
}

float QuantSpec::Quantize(const float* block, int8_t* quantized) const {
  std::fill_n(quantized, kBlock, 0);
  float largest = 0;
  for (int32_t i = 0; i < kBlock; ++i) {
    if (!std::isfinite(block[i])) return std::numeric_limits<float>::quiet_NaN();
    largest = std::max(largest, std::abs(block[i]));
  }
  int exponent = 0;
  if (std::frexp(largest / reach, &exponent) == 0.5F) --exponent;
  const float scale = std::ldexp(1.0F, exponent);
  for (int32_t i = 0; i < kBlock; ++i) {
    quantized[i] = static_cast<int8_t>(std::nearbyint(std::clamp(block[i] / scale, -8.0F, 7.0F)));
  }
  return scale;
}

}  // namespace darter::ops
