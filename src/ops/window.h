#pragma once

#include <cstdint>

#include "darter/options.h"
#include "darter/status.h"

namespace darter::ops {

// How a filter slides along one axis. Every position it names fits an int32.
struct WindowAxis {
  int32_t size = 1;
  int32_t stride = 1;
  int32_t dilation = 1;
  int32_t pad_before = 0;
  int32_t output = 0;

  static Result<WindowAxis> For(int32_t input, int32_t size, int32_t stride, int32_t dilation,
                                Padding padding);

  // The input position, perhaps in the padding, that `tap` reads for output position `at`.
  constexpr int32_t Source(int32_t at, int32_t tap) const {
    return at * stride - pad_before + tap * dilation;
  }
  constexpr int32_t span() const { return (size - 1) * dilation + 1; }
};

struct Window {
  WindowAxis y;
  WindowAxis x;
};

}  // namespace darter::ops
