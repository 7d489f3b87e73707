#pragma once

// Transcendental functions of float32, within a few units in the last place. NaN passes through.
// The polynomials are minimax fits over the ranges stated.

#include "cpu/kernels/simd/lanes.h"

namespace darter::cpu::DARTER_ISA {

inline constexpr float kInfinity = __builtin_inff();

HWY_INLINE F32 Floats(float value) { return hn::Set(kF32, value); }

// The coefficients begin with the constant term.
template <typename... Rest>
HWY_INLINE F32 Horner(F32 x, float first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return Floats(first);
  } else {
    return hn::MulAdd(Horner(x, rest...), x, Floats(first));
  }
}

// e^x = 2^n * (1 + rest), for |x| up to a few hundred.
struct ExpParts {
  I32 biased_n;  // Its low bits are n + 127.
  F32 rest;

  HWY_INLINE explicit ExpParts(F32 x) {
    constexpr float kRounder = 0x1.8p23F + 127;
    constexpr float kLog2High = 0x1.62ep-1F;  // Short, so that its multiples are exact.
    constexpr float kLog2Low = 0x1.0bfbe8p-15F;
    const F32 shifted = hn::MulAdd(x, Floats(0x1.715476p0F), Floats(kRounder));
    const F32 n = hn::Sub(shifted, Floats(kRounder));
    const F32 r = hn::NegMulAdd(n, Floats(kLog2Low), hn::NegMulAdd(n, Floats(kLog2High), x));
    biased_n = hn::BitCast(kI32, shifted);
    // For |r| <= ln(2) / 2.
    rest = hn::MulAdd(
        Horner(r, 0.49999997F, 0.166665435F, 0.0416672006F, 0.00836654287F, 0.00138825295F),
        hn::Mul(r, r), r);
  }

  // 2^n, which is zero at n = -127 and infinite at 128.
  HWY_INLINE F32 power() const { return hn::BitCast(kF32, hn::ShiftLeft<23>(biased_n)); }
};

// Zero from -87.7 down, where the reference gives subnormal numbers.
HWY_INLINE F32 ExpOfNonPositive(F32 x) {
  const ExpParts parts(AtLeast(x, Floats(-88)));
  return hn::MulAdd(parts.power(), parts.rest, parts.power());
}

HWY_INLINE F32 ExpMinusOneOfNonPositive(F32 x) {
  const ExpParts parts(AtLeast(x, Floats(-20)));
  return hn::MulAdd(parts.power(), parts.rest, hn::Sub(parts.power(), Floats(1)));
}

// The power is applied in two halves, to reach both ends of the range.
HWY_INLINE F32 Exp(F32 x) {
  const ExpParts parts(AtMost(AtLeast(x, Floats(-105)), Floats(89)));
  const I32 both = hn::Add(parts.biased_n, hn::Set(kI32, 127));
  const I32 first = hn::ShiftRight<1>(both);
  const F32 first_power = hn::BitCast(kF32, hn::ShiftLeft<23>(first));
  const F32 second_power = hn::BitCast(kF32, hn::ShiftLeft<23>(hn::Sub(both, first)));
  return hn::Mul(hn::MulAdd(first_power, parts.rest, first_power), second_power);
}

// 1 + e^x, the reciprocal of logistic(-x).
HWY_INLINE F32 OnePlusExp(F32 x) {
  const ExpParts parts(AtMost(AtLeast(x, Floats(-20)), Floats(89)));
  return hn::MulAdd(parts.power(), hn::Add(parts.rest, Floats(1)), Floats(1));
}

HWY_INLINE F32 Logistic(F32 x) { return hn::Div(Floats(1), OnePlusExp(hn::Neg(x))); }

HWY_INLINE F32 Tanh(F32 x) {
  const F32 e = ExpMinusOneOfNonPositive(hn::Mul(hn::Abs(x), Floats(-2)));
  return hn::CopySign(hn::Div(e, hn::Add(e, Floats(2))), x);
}

HWY_INLINE F32 Elu(F32 x) {
  return hn::IfThenElse(hn::Lt(x, Floats(0)), ExpMinusOneOfNonPositive(AtMost(x, Floats(0))), x);
}

HWY_INLINE F32 Gelu(F32 x) {
  const F32 distance = AtMost(hn::Abs(x), Floats(14));
  // ln(erfc(distance / sqrt(2))), fitted for the absolute error of its exponential.
  const F32 log = hn::Mul(
      distance, Horner(distance, -0.79789108F, -0.318235189F, -0.0366117507F, 0.00524960924F,
                       -0.000377090502F, -1.21119847e-05F, 3.6303536e-06F, -1.49187656e-07F));
  const F32 tail = hn::Mul(ExpOfNonPositive(log), Floats(0.5F));
  return hn::Mul(x, hn::IfNegativeThenElse(x, tail, hn::Sub(Floats(1), tail)));
}

HWY_INLINE F32 Log(F32 x) {
  constexpr int32_t kSqrtHalfBits = 0x3F3504F3;
  const auto subnormal = hn::Lt(x, Floats(0x1p-126F));
  const I32 bits = hn::BitCast(kI32, hn::IfThenElse(subnormal, hn::Mul(x, Floats(0x1p23F)), x));
  const I32 octaves = hn::ShiftRight<23>(hn::Sub(bits, hn::Set(kI32, kSqrtHalfBits)));
  const F32 f = hn::Sub(hn::BitCast(kF32, hn::Sub(bits, hn::ShiftLeft<23>(octaves))), Floats(1));
  // For 1 + f from sqrt(1/2) to sqrt(2).
  const F32 rest = hn::MulAdd(Horner(f, -0.499999911F, 0.333339512F, -0.250017554F, 0.199620664F,
                                     -0.165704891F, 0.149180174F, -0.143076986F, 0.0873494074F),
                              hn::Mul(f, f), f);
  const F32 n = hn::Sub(hn::ConvertTo(kF32, octaves), hn::IfThenElseZero(subnormal, Floats(23)));
  const F32 log = hn::MulAdd(n, Floats(0x1.62e43p-1F), rest);
  const F32 outside = hn::IfThenElse(hn::Eq(x, Floats(0)), Floats(-kInfinity), hn::NaN(kF32));
  return hn::IfThenElse(hn::Gt(x, Floats(0)), hn::IfThenElse(hn::IsInf(x), x, log), outside);
}

}  // namespace darter::cpu::DARTER_ISA
