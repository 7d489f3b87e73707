#pragma once

#include <cstdint>
#include <span>

#include "cpu/kernels/sampling.h"
#include "ops/linear/dynamic_range.h"

namespace darter::cpu {

// ops::QuantizeDynamically, with vector kernels.
inline ops::DynamicQuantization QuantizeRow(const SamplingKernels& kernels,
                                            std::span<const float> values, bool asymmetric,
                                            int8_t* quantized) {
  float range[2] = {};
  kernels.widen_range(values.data(), values.size(), range);
  const auto fit = ops::DynamicQuantization::For(range[0], range[1], asymmetric);
  kernels.quantize(values.data(), values.size(), {fit.scale, fit.zero_point, fit.inverse_scale},
                   asymmetric ? -128 : -127, quantized);
  return fit;
}

}  // namespace darter::cpu
