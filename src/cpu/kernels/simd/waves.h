#pragma once

// The sine or cosine, as plus or minus the sine of what is left after some half turns.

#include "cpu/kernels/simd/curves.h"
#include "cpu/kernels/simd/doubles.h"

namespace darter::cpu::DARTER_ISA {

// For angles up to 2^13. The first step is exact only if it is fused.
template <bool kCosine, typename B>
HWY_INLINE B RestsOfSmallAngles(const B& xs) {
  const F32 rounder = Floats(0x1.8p23F);
  const F32 per_turn = Floats(0x1.45f306p-2F);
  const B biased = Each(
      [&](F32 x) {
        return kCosine ? hn::Add(hn::MulAdd(x, per_turn, Floats(0.5F)), rounder)
                       : hn::MulAdd(x, per_turn, rounder);
      },
      xs);
  const B turns = Each(
      [&](F32 sum) { return hn::Sub(hn::Sub(sum, rounder), Floats(kCosine ? 0.5F : 0)); }, biased);
  const auto reduce = [&](const B& angles, float part_of_pi) DARTER_INLINE_LAMBDA {
    return Each([&](F32 x, F32 n) { return hn::NegMulAdd(n, Floats(part_of_pi), x); }, angles,
                turns);
  };
  return Each(
      [](F32 rest, F32 sum) {
        return hn::Xor(rest, hn::BitCast(kF32, hn::ShiftLeft<31>(hn::BitCast(kI32, sum))));
      },
      reduce(reduce(reduce(xs, 0x1.921fb4p1F), 0x1.4442dp-23F), 0x1.84698ap-47F), biased);
}

// For angles up to 2^24.
template <bool kCosine>
HWY_INLINE F32 RestOfLargeAngle(F32 x) {
  const auto rest = [](F64 angle) DARTER_INLINE_LAMBDA {
    const F64 offset = Doubles(kCosine ? 0.5 : 0);
    const F64 biased =
        hn::Add(hn::MulAdd(angle, Doubles(0.3183098861837907), offset), Doubles(kDoubleRounder));
    const F64 turns = hn::Sub(hn::Sub(biased, Doubles(kDoubleRounder)), offset);
    // The first part of pi is short, so that its multiples are exact.
    const F64 left = hn::NegMulAdd(turns, Doubles(0x1.110b4611a6263p-25),
                                   hn::NegMulAdd(turns, Doubles(0x1.921fb5p1), angle));
    return hn::Xor(left, hn::BitCast(kF64, hn::ShiftLeft<63>(hn::BitCast(kU64, biased))));
  };
  return InDoubles(kF32, rest, x);
}

// For |r| <= pi / 2.
template <typename B>
HWY_INLINE B SineNearZero(const B& rs) {
  const B squares = Each([](F32 r) { return hn::Mul(r, r); }, rs);
  const B tails = Horner(squares, -0.166666672F, 0.00833335053F, -0.000198430935F, 2.76270498e-06F,
                         -2.55025938e-08F);
  return Each([](F32 r, F32 square,
                 F32 tail) { return hn::CopySign(hn::MulAdd(hn::Mul(r, square), tail, r), r); },
              rs, squares, tails);
}

template <bool kCosine, typename B>
HWY_INLINE B Wave(const B& xs) {
  const auto all_below = [&](float limit) DARTER_INLINE_LAMBDA {
    return All(xs, [&](F32 x) { return hn::Lt(hn::Abs(x), Floats(limit)); });
  };
  if (HWY_NATIVE_FMA && all_below(0x1p13F)) [[likely]] {
    return SineNearZero(RestsOfSmallAngles<kCosine>(xs));
  }
  if (all_below(0x1p24F)) return SineNearZero(Each(RestOfLargeAngle<kCosine>, xs));
  const auto of_any_angle = [](F32 x) {
    HWY_ALIGN float lanes[kLanes];
    hn::Store(x, kF32, lanes);
    DARTER_ROLLED
    for (float& lane : lanes) lane = kCosine ? __builtin_cosf(lane) : __builtin_sinf(lane);
    return hn::Load(kF32, lanes);
  };
  return Each(of_any_angle, xs);
}

}  // namespace darter::cpu::DARTER_ISA
