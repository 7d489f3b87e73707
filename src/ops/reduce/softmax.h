#pragma once

#include <algorithm>
#include <cstdint>

#include "base/fixed_point.h"
#include "ops/activation.h"

namespace darter::ops {

// The prepared parameters of SOFTMAX on 8-bit inputs. A float one has none, and takes beta from
// its options.
//
// A row is: e[i] = exps[row maximum - x[i]]; total = sum of Summand(e[i]);
// y[i] = Store(e[i], Reciprocal(total)).
struct SoftmaxParams {
  static constexpr int kTotalFractionBits = 19;

  int32_t exps[256] = {};  // In Q0.31, by distance below the row's maximum.
  int32_t steps_q8 = 0;    // 256 times the number of output steps in a probability of 1.
  int32_t zero_point = 0;
  Bounds<int32_t> bounds{};

  static constexpr int32_t Summand(int32_t exp) {
    return RoundingShiftRight(exp, 31 - kTotalFractionBits);
  }

  constexpr int32_t Store(int32_t exp, Multiplier reciprocal) const {
    const int shift = std::min(31 + 8 - kTotalFractionBits - reciprocal.exponent, 62);
    const int64_t scaled = int64_t{MulQ31(exp, reciprocal.mantissa)} * steps_q8;
    return static_cast<int32_t>(
        bounds.Clamp(((scaled + (int64_t{1} << (shift - 1))) >> shift) + zero_point));
  }
};

}  // namespace darter::ops
