#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "base/fixed_point.h"
#include "ops/activation.h"
#include "ops/elementwise/int16_table.h"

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

// The exponent, in Q5.26, of an 8-bit input that lies some steps below its row's maximum.
struct SoftmaxExponents {
  static constexpr int kIntegerBits = 5;
  static constexpr int kFractionBits = 26;

  Multiplier multiplier;
  int32_t reach;  // Inputs further below than this count as infinitely far.

  static SoftmaxExponents For(double step);
  int32_t At(int32_t distance) const { return Rescale(-distance, multiplier); }
  void Tabulate(std::span<int32_t, 256> exps) const;
};

// The prepared parameters of LOG_SOFTMAX on 8-bit inputs.
struct ByteLogSoftmax {
  static constexpr int kFractionBits = 4;  // An output runs from -255/16 up to 0.

  SoftmaxExponents exponents{};
  int32_t exps[256] = {};
};

// Those of SOFTMAX on int16.
struct Int16Softmax {
  // An output is its exponential times `reciprocal` over 2^shift, ties upward.
  struct Divisor {
    int32_t reciprocal;
    int shift;
  };
  Divisor DivisorOf(int64_t total) const;

  Multiplier to_exp;      // From input steps to those of `exp`.
  Int16Table exp;         // e^x in Q0.15, from -10 to 0.
  Int16Table reciprocal;  // 1 / (1 + x) in Q0.15, from 0 to 1.
};

}  // namespace darter::ops
