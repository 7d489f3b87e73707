#pragma once

#include <cstdint>

#include "ops/elementwise/requantizer.h"

namespace darter::ops {

// QUANTIZE from integers is output(x - input_zero_point). From floats it has no parameters, and is
// StoreRounded(x / scale, zero point, range of the type).
struct RequantizeParams {
  int32_t input_zero_point = 0;
  Requantizer output{};
};

}  // namespace darter::ops
