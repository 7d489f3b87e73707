#pragma once

// Powers of float32. They are computed in float64, so only the last rounding counts.

#include "cpu/kernels/simd/doubles.h"

namespace darter::cpu::DARTER_ISA {

// The coefficients begin with the constant term. Pairs of terms halve the chain of steps.
template <typename... Rest>
HWY_INLINE F64 Series(F64 x, double first, double second, Rest... rest) {
  const F64 pair = hn::MulAdd(x, Doubles(second), Doubles(first));
  if constexpr (sizeof...(rest) == 0) {
    return pair;
  } else {
    return hn::MulAdd(Series(x, rest...), hn::Mul(x, x), pair);
  }
}

// For a normal and positive x.
HWY_INLINE F64 LogOfDouble(F64 x) {
  constexpr uint64_t kOneLessSqrtHalfBits = 0x3FF0000000000000 - 0x3FE6A09E667F3BCD;
  const auto bits = hn::BitCast(kU64, x);
  const auto biased = hn::ShiftRight<52>(hn::Add(bits, hn::Set(kU64, kOneLessSqrtHalfBits)));
  const F64 octaves =
      hn::Sub(hn::Or(hn::BitCast(kF64, biased), Doubles(0x1p52)), Doubles(0x1p52 + 1023));
  const F64 near_one =
      hn::BitCast(kF64, hn::Sub(bits, hn::ShiftLeft<52>(hn::Sub(biased, hn::Set(kU64, 1023)))));
  const F64 s = hn::Div(hn::Sub(near_one, Doubles(1)), hn::Add(near_one, Doubles(1)));
  return hn::MulAdd(s, Series(hn::Mul(s, s), 2, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11),
                    hn::Mul(octaves, Doubles(0.6931471805599453)));
}

// For |x| up to 700.
HWY_INLINE F64 ExpOfDouble(F64 x) {
  const F64 rounder = Doubles(kDoubleRounder + 1023);
  const F64 biased = hn::MulAdd(x, Doubles(1.4426950408889634), rounder);
  const F64 r = hn::NegMulAdd(hn::Sub(biased, rounder), Doubles(0.6931471805599453), x);
  return hn::Mul(hn::BitCast(kF64, hn::ShiftLeft<52>(hn::BitCast(kU64, biased))),
                 Series(r, 1, 1, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040,
                        1.0 / 40320, 1.0 / 362880));
}

HWY_INLINE F32 Power(F32 base, F32 exponent) {
  const auto vanishes = hn::And(hn::RebindMask(kF32, hn::Eq(hn::BitCast(kI32, base), Ints(0))),
                                hn::Gt(exponent, Floats(0)));
  const auto ordinary = hn::And(hn::And(hn::Gt(base, Floats(0)), hn::Lt(base, Floats(kInfinity))),
                                hn::IsFinite(exponent));
  if (!hn::AllTrue(kF32, hn::Or(vanishes, ordinary))) [[unlikely]] {
    HWY_ALIGN float bases[kLanes];
    HWY_ALIGN float exponents[kLanes];
    hn::Store(base, kF32, bases);
    hn::Store(exponent, kF32, exponents);
    DARTER_ROLLED
    for (int i = 0; i < kLanes; ++i) bases[i] = __builtin_powf(bases[i], exponents[i]);
    return hn::Load(kF32, bases);
  }
  const auto power = [](F64 x, F64 y) DARTER_INLINE_LAMBDA {
    return ExpOfDouble(hn::Clamp(hn::Mul(y, LogOfDouble(x)), Doubles(-200), Doubles(200)));
  };
  return hn::IfThenZeroElse(vanishes, InDoubles(kF32, power, base, exponent));
}

// For a positive exponent.
HWY_INLINE F32 WholePower(F32 base, int32_t exponent) {
  const auto power = [exponent](F64 x) DARTER_INLINE_LAMBDA {
    F64 product = x;
    DARTER_ROLLED
    for (int32_t factors = exponent; factors > 1; --factors) {
      product = hn::Mul(product, x);
    }
    return product;
  };
  return InDoubles(kF32, power, base);
}

}  // namespace darter::cpu::DARTER_ISA
