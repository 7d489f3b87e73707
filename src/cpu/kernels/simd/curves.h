#pragma once

// Transcendental functions of float32, within a few units in the last place. NaN passes through.
// The polynomials are minimax fits over the ranges stated.
//
// Each is one long chain of dependent steps, longer than a CPU looks ahead. So they take a batch of
// vectors through a few steps at a time.

#include "cpu/kernels/simd/elements.h"

namespace darter::cpu::DARTER_ISA {

template <size_t kCount>
struct Batch {
  F32 vectors[kCount];
};
inline constexpr size_t kBatchVectors = 4;

template <typename Function, size_t kCount, typename... Others>
HWY_INLINE Batch<kCount> Each(const Function& function, const Batch<kCount>& first,
                              const Others&... others) {
  Batch<kCount> result;
  DARTER_UNROLL
  for (size_t i = 0; i < kCount; ++i) {
    result.vectors[i] = InOrder(function(first.vectors[i], others.vectors[i]...));
  }
  return result;
}

// output = function(input), for a function of batches.
template <typename Function>
HWY_INLINE void MapBatch(const float* input, float* output, const Function& function) {
  Batch<kBatchVectors> batch;
  DARTER_UNROLL
  for (size_t i = 0; i < kBatchVectors; ++i) batch.vectors[i] = LoadWide(input + i * kLanes);
  batch = function(batch);
  DARTER_UNROLL
  for (size_t i = 0; i < kBatchVectors; ++i) StoreNarrow(batch.vectors[i], output + i * kLanes);
}

// The coefficients begin with the constant term.
template <typename B, typename... Rest>
HWY_INLINE B Horner(const B& xs, float first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return Each([&](F32) { return Floats(first); }, xs);
  } else {
    return Each([&](F32 x, F32 tail) { return hn::MulAdd(tail, x, Floats(first)); }, xs,
                Horner(xs, rest...));
  }
}

HWY_INLINE F32 PlusSquareTimes(F32 x, F32 factor) { return hn::MulAdd(factor, hn::Mul(x, x), x); }

// Gives finish(biased, rest), where e^x = 2^n * (1 + rest) and the low bits of `biased` are
// n + 127. For |x| up to a few hundred.
template <typename B, typename Finish>
HWY_INLINE B SplitExp(const B& xs, const Finish& finish) {
  const F32 rounder = Floats(0x1.8p23F + 127);
  const B biased = Each([&](F32 x) { return hn::MulAdd(x, Floats(0x1.715476p0F), rounder); }, xs);
  const B ns = Each([&](F32 sum) { return hn::Sub(sum, rounder); }, biased);
  const auto reduce = [&](const B& values, float log_of_two) DARTER_INLINE_LAMBDA {
    return Each([&](F32 x, F32 n) { return hn::NegMulAdd(n, Floats(log_of_two), x); }, values, ns);
  };
  // The first part of ln(2) is short, so that its multiples are exact.
  const B rs = reduce(reduce(xs, 0x1.62ep-1F), 0x1.0bfbe8p-15F);
  // For |r| <= ln(2) / 2.
  const B tails =
      Horner(rs, 0.49999997F, 0.166665435F, 0.0416672006F, 0.00836654287F, 0.00138825295F);
  return Each(finish, biased, Each(PlusSquareTimes, rs, tails));
}

// 2^n, which is zero at n = -127 and infinite at 128.
template <typename Vector>
HWY_INLINE F32 PowerOfTwo(Vector biased) {
  return hn::BitCast(kF32, hn::ShiftLeft<23>(hn::BitCast(kI32, biased)));
}

template <typename B>
HWY_INLINE B Within(const B& xs, float low, float high) {
  return Each([&](F32 x) { return AtMost(AtLeast(x, Floats(low)), Floats(high)); }, xs);
}

// Zero from -87.7 down, where the reference gives subnormal numbers.
template <typename B>
HWY_INLINE B ExpOfNonPositive(const B& xs) {
  return SplitExp(Each([](F32 x) { return AtLeast(x, Floats(-88)); }, xs),
                  [](F32 biased, F32 rest) {
                    return hn::MulAdd(PowerOfTwo(biased), rest, PowerOfTwo(biased));
                  });
}

template <typename B>
HWY_INLINE B ExpMinusOneOfNonPositive(const B& xs) {
  return SplitExp(
      Each([](F32 x) { return AtLeast(x, Floats(-20)); }, xs), [](F32 biased, F32 rest) {
        return hn::MulAdd(PowerOfTwo(biased), rest, hn::Sub(PowerOfTwo(biased), Floats(1)));
      });
}

// The power is applied in two halves, to reach both ends of the range.
template <typename B>
HWY_INLINE B Exp(const B& xs) {
  return SplitExp(Within(xs, -105, 89), [](F32 biased, F32 rest) {
    const I32 both = hn::Add(hn::BitCast(kI32, biased), Ints(127));
    const I32 half = hn::ShiftRight<1>(both);
    return hn::Mul(hn::MulAdd(PowerOfTwo(half), rest, PowerOfTwo(half)),
                   PowerOfTwo(hn::Sub(both, half)));
  });
}

// 1 + e^x, the reciprocal of logistic(-x).
template <typename B>
HWY_INLINE B OnePlusExp(const B& xs) {
  return SplitExp(Within(xs, -20, 89), [](F32 biased, F32 rest) {
    return hn::MulAdd(PowerOfTwo(biased), hn::Add(rest, Floats(1)), Floats(1));
  });
}

template <typename B>
HWY_INLINE B Logistic(const B& xs) {
  return Each([](F32 divisor) { return Divide(Floats(1), divisor); },
              OnePlusExp(Each([](F32 x) { return hn::Neg(x); }, xs)));
}

template <typename B>
HWY_INLINE B Tanh(const B& xs) {
  const B es =
      ExpMinusOneOfNonPositive(Each([](F32 x) { return hn::Mul(hn::Abs(x), Floats(-2)); }, xs));
  return Each([](F32 x, F32 e) { return hn::CopySign(Divide(e, hn::Add(e, Floats(2))), x); }, xs,
              es);
}

template <typename B>
HWY_INLINE B Elu(const B& xs) {
  const B es = ExpMinusOneOfNonPositive(Each([](F32 x) { return AtMost(x, Floats(0)); }, xs));
  return Each([](F32 x, F32 e) { return hn::IfThenElse(hn::Lt(x, Floats(0)), e, x); }, xs, es);
}

template <typename B>
HWY_INLINE B Gelu(const B& xs) {
  const B distances = Each([](F32 x) { return AtMost(hn::Abs(x), Floats(14)); }, xs);
  // The logarithm of the normal distribution's tail, fitted for the absolute error of the tail.
  const B tails = ExpOfNonPositive(Horner(distances, -0.693147181F, -0.79789108F, -0.318235189F,
                                          -0.0366117507F, 0.00524960924F, -0.000377090502F,
                                          -1.21119847e-05F, 3.6303536e-06F, -1.49187656e-07F));
  return Each(
      [](F32 x, F32 tail) {
        return hn::Mul(x, hn::IfNegativeThenElse(x, tail, hn::Sub(Floats(1), tail)));
      },
      xs, tails);
}

template <typename B>
HWY_INLINE B Log(const B& xs) {
  const auto subnormal = [](F32 x) { return hn::Lt(x, Floats(0x1p-126F)); };
  const B normals =
      Each([&](F32 x) { return hn::IfThenElse(subnormal(x), hn::Mul(x, Floats(0x1p23F)), x); }, xs);
  const auto octaves = [](F32 normal) {
    constexpr int32_t kSqrtHalfBits = 0x3F3504F3;
    return hn::ShiftRight<23>(hn::Sub(hn::BitCast(kI32, normal), Ints(kSqrtHalfBits)));
  };
  const auto fraction = [&](F32 normal) {
    const I32 bits = hn::Sub(hn::BitCast(kI32, normal), hn::ShiftLeft<23>(octaves(normal)));
    return hn::Sub(hn::BitCast(kF32, bits), Floats(1));
  };
  const B fs = Each(fraction, normals);
  // For 1 + f from sqrt(1/2) to sqrt(2).
  const B tails = Horner(fs, -0.499999911F, 0.333339512F, -0.250017554F, 0.199620664F,
                         -0.165704891F, 0.149180174F, -0.143076986F, 0.0873494074F);
  const auto finish = [&](F32 x, F32 normal, F32 rest) DARTER_INLINE_LAMBDA {
    const F32 n =
        hn::Sub(hn::ConvertTo(kF32, octaves(normal)), hn::IfThenElseZero(subnormal(x), Floats(23)));
    const F32 log = hn::MulAdd(n, Floats(0x1.62e43p-1F), rest);
    const F32 outside = hn::IfThenElse(hn::Eq(x, Floats(0)), Floats(-kInfinity), hn::NaN(kF32));
    return hn::IfThenElse(hn::Gt(x, Floats(0)), hn::IfThenElse(hn::IsInf(x), x, log), outside);
  };
  return Each(finish, xs, normals, Each(PlusSquareTimes, fs, tails));
}

}  // namespace darter::cpu::DARTER_ISA
