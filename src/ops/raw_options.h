#pragma once

// MediaPipe's custom operators store their options as the bytes of upstream's C structs.

#include <cstdint>
#include <span>

#include "darter/options.h"
#include "darter/status.h"

namespace darter::ops {

Result<Pool2DOptions> RawPoolOptions(std::span<const uint8_t> bytes);

// Has the padding and the strides only.
Result<TransposeConvOptions> RawTransposeConvOptions(std::span<const uint8_t> bytes);

}  // namespace darter::ops
