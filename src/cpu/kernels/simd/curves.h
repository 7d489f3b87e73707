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
template <size_t kCount = kBatchVectors, typename Function>
HWY_INLINE void MapBatch(const float* input, float* output, const Function& function) {
  Batch<kCount> batch;
  DARTER_UNROLL
  for (size_t i = 0; i < kCount; ++i) batch.vectors[i] = LoadWide(input + i * kLanes);
  batch = function(batch);
  DARTER_UNROLL
  for (size_t i = 0; i < kCount; ++i) StoreNarrow(batch.vectors[i], output + i * kLanes);
}

// Whether the mask `test(x)` is true in every lane.
template <size_t kCount, typename Test>
HWY_INLINE bool All(const Batch<kCount>& xs, const Test& test) {
  auto all = test(xs.vectors[0]);
  DARTER_UNROLL
  for (size_t i = 1; i < kCount; ++i) all = hn::And(all, test(xs.vectors[i]));
  return hn::AllTrue(kF32, all);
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

// Added to a number, it leaves the nearest integer n, plus 127, in the low bits.
inline constexpr float kRounder = 0x1.8p23F + 127;

// e^(sign x) = 2^n * (1 + sign r + r^2 tail), and `biased` is n + kRounder.
template <typename B>
struct ExpParts {
  B biased;
  B rs;
  B tails;
};

// For |x| up to a few hundred.
template <int kSign, typename B>
HWY_INLINE ExpParts<B> PartsOfExp(const B& xs) {
  const B biased = Each(
      [](F32 x) { return hn::MulAdd(x, Floats(kSign * 0x1.715476p0F), Floats(kRounder)); }, xs);
  const B ns = Each([](F32 sum) { return hn::Sub(sum, Floats(kRounder)); }, biased);
  const auto reduce = [&](const B& values, float log_of_two) DARTER_INLINE_LAMBDA {
    return Each([&](F32 x, F32 n) { return hn::NegMulAdd(n, Floats(kSign * log_of_two), x); },
                values, ns);
  };
  // The first part of ln(2) is short, so that its multiples are exact.
  const B rs = reduce(reduce(xs, 0x1.62ep-1F), 0x1.0bfbe8p-15F);
  // For |r| <= ln(2) / 2.
  return {biased, rs,
          Horner(rs, 0.49999997F, kSign * 0.166665435F, 0.0416672006F, kSign * 0.00836654287F,
                 0.00138825295F)};
}

// Gives finish(biased, rest), where e^x = 2^n * (1 + rest).
template <typename B, typename Finish>
HWY_INLINE B SplitExp(const B& xs, const Finish& finish) {
  const auto [biased, rs, tails] = PartsOfExp<1>(xs);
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

// 1 + e^-x.
template <typename B>
HWY_INLINE B OneOverLogistic(const B& xs) {
  const auto [biased, rs, tails] = PartsOfExp<-1>(Within(xs, -89, 20));
  const B slopes = Each([](F32 r, F32 tail) { return hn::MulAdd(tail, r, Floats(-1)); }, rs, tails);
  const B exps = Each([](F32 r, F32 slope) { return hn::MulAdd(slope, r, Floats(1)); }, rs, slopes);
  return Each([](F32 sum, F32 exp) { return hn::MulAdd(PowerOfTwo(sum), exp, Floats(1)); }, biased,
              exps);
}

template <typename B>
HWY_INLINE B Logistic(const B& xs) {
  return Each([](F32 divisor) { return Divide(Floats(1), divisor); }, OneOverLogistic(xs));
}

// The tanh of a sum: of -n ln(2) / 2, where it is (1 - 2^n) / (1 + 2^n), and of a small h.
template <typename B>
HWY_INLINE B Tanh(const B& xs) {
  const B distances = Each([](F32 x) { return AtMost(hn::Abs(x), Floats(10)); }, xs);
  const B biased = Each(
      [](F32 x) { return hn::MulAdd(x, Floats(-0x1.715476p1F), Floats(kRounder)); }, distances);
  const B hs = Each(
      [](F32 x, F32 sum) {
        return hn::MulAdd(hn::Sub(sum, Floats(kRounder)), Floats(0x1.62e43p-2F), x);
      },
      distances, biased);
  // h / tanh(h), for |h| <= ln(2) / 4.
  const B ratios =
      Horner(Each([](F32 h) { return hn::Mul(h, h); }, hs), 1, 0.333332509F, -0.022133721F);
  const auto of_sum = [](F32 sum, F32 h, F32 ratio) DARTER_INLINE_LAMBDA {
    const F32 less = hn::Sub(Floats(1), PowerOfTwo(sum));
    const F32 more = hn::Add(Floats(1), PowerOfTwo(sum));
    return Divide(hn::MulAdd(less, ratio, hn::Mul(more, h)),
                  hn::MulAdd(more, ratio, hn::Mul(less, h)));
  };
  return Each([](F32 tanh, F32 x) { return hn::CopySignToAbs(tanh, x); },
              Each(of_sum, biased, hs, ratios), xs);
}

template <typename B>
HWY_INLINE B Elu(const B& xs) {
  const B es = ExpMinusOneOfNonPositive(Each([](F32 x) { return AtMost(x, Floats(0)); }, xs));
  return Each([](F32 x, F32 e) { return hn::IfThenElse(hn::Lt(x, Floats(0)), e, x); }, xs, es);
}

// The normal distribution's tail beyond d is 2^(d * slope - 1). The fit is for its absolute error.
template <typename B>
HWY_INLINE B Gelu(const B& xs) {
  constexpr float kWhereTailIsZero = 9.95F;  // The exponent rounds to -127.
  const B distances = Each([](F32 x) { return AtMost(hn::Abs(x), Floats(kWhereTailIsZero)); }, xs);
  const B slopes = Horner(distances, -1.15110517F, -0.459208518F, -0.0524952412F, 0.00706209894F,
                          -0.000135940238F, -0.000186588819F, 3.9463197e-05F, -2.84202702e-06F);
  const F32 rounder = Floats(kRounder - 1);
  const B biased =
      Each([&](F32 d, F32 slope) { return hn::MulAdd(d, slope, rounder); }, distances, slopes);
  const B fractions =
      Each([&](F32 d, F32 slope, F32 sum) { return hn::MulAdd(d, slope, hn::Sub(rounder, sum)); },
           distances, slopes, biased);
  const B powers =
      Horner(fractions, 1, 0.693147004F, 0.240222469F, 0.055507116F, 0.00967129786F, 0.0013269264F);
  const auto finish = [](F32 x, F32 sum, F32 power) DARTER_INLINE_LAMBDA {
    const F32 negative = hn::BitCast(kF32, hn::BroadcastSignBit(hn::BitCast(kI32, x)));
    return hn::Mul(x, hn::NegMulAdd(hn::CopySignToAbs(PowerOfTwo(sum), x), power,
                                    hn::AndNot(negative, Floats(1))));
  };
  return Each(finish, xs, biased, powers);
}

// The logarithm of x * 2^-raised, for a normal and positive x.
template <typename B>
HWY_INLINE B LogOfNormal(const B& xs, const B& raised) {
  const auto octaves = [](F32 x) {
    constexpr int32_t kSqrtHalfBits = 0x3F3504F3;
    return hn::ShiftRight<23>(hn::Sub(hn::BitCast(kI32, x), Ints(kSqrtHalfBits)));
  };
  const auto fraction = [&](F32 x) {
    const I32 bits = hn::Sub(hn::BitCast(kI32, x), hn::ShiftLeft<23>(octaves(x)));
    return hn::Sub(hn::BitCast(kF32, bits), Floats(1));
  };
  const B fs = Each(fraction, xs);
  // For 1 + f from sqrt(1/2) to sqrt(2).
  const B tails = Horner(fs, -0.499999911F, 0.333339512F, -0.250017554F, 0.199620664F,
                         -0.165704891F, 0.149180174F, -0.143076986F, 0.0873494074F);
  const auto finish = [&](F32 x, F32 excess, F32 rest) DARTER_INLINE_LAMBDA {
    const F32 n = hn::Sub(hn::ConvertTo(kF32, octaves(x)), excess);
    return hn::MulAdd(n, Floats(0x1.62e43p-1F), rest);
  };
  return Each(finish, xs, raised, Each(PlusSquareTimes, fs, tails));
}

template <typename B>
HWY_INLINE B Log(const B& xs) {
  const auto large = [](F32 x) { return hn::Ge(x, Floats(0x1p-126F)); };
  if (All(xs, [&](F32 x) { return hn::And(large(x), hn::Lt(x, Floats(kInfinity))); })) [[likely]] {
    return LogOfNormal(xs, Each([](F32) { return Floats(0); }, xs));
  }
  const B logs = LogOfNormal(
      Each([&](F32 x) { return hn::IfThenElse(large(x), x, hn::Mul(x, Floats(0x1p23F))); }, xs),
      Each([&](F32 x) { return hn::IfThenZeroElse(large(x), Floats(23)); }, xs));
  const auto finish = [](F32 x, F32 log) DARTER_INLINE_LAMBDA {
    const F32 outside = hn::IfThenElse(hn::Eq(x, Floats(0)), Floats(-kInfinity), hn::NaN(kF32));
    return hn::IfThenElse(hn::Gt(x, Floats(0)), hn::IfThenElse(hn::IsInf(x), x, log), outside);
  };
  return Each(finish, xs, logs);
}

}  // namespace darter::cpu::DARTER_ISA
