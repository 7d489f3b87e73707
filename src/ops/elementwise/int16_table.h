#pragma once

#include <cmath>
#include <cstdint>

#include "ops/elementwise/numbers.h"

namespace darter::ops {

// A function of an int16, as 512 straight segments.
class Int16Table {
 public:
  // Samples `function` from `low` to `high`, with `steps` output steps to the unit. The arithmetic
  // is in Real, whose roundings are part of the result.
  template <typename Real, typename Function>
  Int16Table(Function function, Real low, Real high, Real steps) {
    const Real width = (high - low) / kSegments;
    const auto at = [&](Real x) { return function(x) * steps; };
    for (int i = 0; i < kSegments; ++i) {
      const Real left = low + static_cast<Real>(i) * width;
      const Real right = low + static_cast<Real>(i + 1) * width;
      const Real sample = std::round(at(left));
      // Moving the knot by half the chord's error at the midpoint shares that error out.
      const Real error = std::round((at(right) + sample) / 2) - std::round(at(left + width / 2));
      knots_[i] = Store(std::isfinite(error) ? sample - std::round(error / 2) : sample);
    }
    knots_[kSegments] = Store(std::round(at(high)));
  }

  int32_t operator()(int32_t stored) const {
    const int16_t* knot = middle() + (stored >> 7);
    return knot[0] + (((knot[1] - knot[0]) * (stored & 127) + 64) >> 7);
  }

  // The knot at zero. One follows every 128 steps.
  const int16_t* middle() const { return knots_ + kSegments / 2; }

 private:
  static constexpr int kSegments = 512;

  static int16_t Store(double steps) { return SaturatingCast<int16_t>(steps); }

  int16_t knots_[kSegments + 1]{};
};

}  // namespace darter::ops
