#pragma once

#include <array>
#include <cstdint>

#include "ops/param_span.h"

namespace darter::ops {

// The output byte for each input byte.
using RescaleTable = std::array<uint8_t, 256>;

// Of CONCATENATION and PACK.
struct ConcatenationParams {
  int32_t axis = 0;  // Of the output; not negative.
  // Empty when bytes move unchanged. Otherwise one entry per input, which is empty unless that
  // 8-bit input is quantized differently from the output.
  ParamSpan<ParamSpan<const RescaleTable>> rescale{};
};

}  // namespace darter::ops
