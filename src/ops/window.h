#pragma once

#include <algorithm>
#include <cstdint>

#include "darter/options.h"
#include "darter/status.h"

namespace darter::ops {

// The positions from `begin` up to `end`.
struct Interval {
  int32_t begin = 0;
  int32_t end = 0;

  constexpr int32_t size() const { return end - begin; }
};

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

  // The taps of output position `at` that read one of `extent` input positions.
  constexpr Interval TapsInside(int32_t at, int32_t extent) const {
    return Multiples(Source(at, 0), dilation, size, extent);
  }
  // Of `count` windows, those whose span covers input position `source`.
  constexpr Interval WindowsOver(int32_t source, int32_t count) const {
    return Multiples(span() - 1 - pad_before - source, stride, count, span());
  }

 private:
  // Each i below `count` for which origin + i * step is from 0 up to `limit`.
  static constexpr Interval Multiples(int32_t origin, int32_t step, int32_t count, int32_t limit) {
    const int32_t begin = origin < 0 ? (-origin - 1) / step + 1 : 0;
    const int32_t end = origin < limit ? std::min((limit - origin - 1) / step + 1, count) : 0;
    return {std::min(begin, end), end};
  }
};

struct Window {
  WindowAxis y;
  WindowAxis x;
};

}  // namespace darter::ops
