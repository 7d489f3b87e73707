#pragma once

// The multiply-add of each Form.

#include "cpu/kernels/form.h"
#include "cpu/kernels/simd/lanes.h"

namespace darter::cpu::DARTER_ISA {

#if defined(__AVXVNNI__) || defined(__AVX512VNNI__) || defined(__ARM_FEATURE_DOTPROD)
inline constexpr bool kHasQuads = true;
#else
inline constexpr bool kHasQuads = false;
#endif

// Elsewhere x86 has quads whose two halves each saturate at 16 bits.
inline constexpr bool kHasSaturatingQuads = !kHasQuads && HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3;

// See kernels/rounds.h.
inline constexpr bool kHasRounds = kHasSaturatingQuads && kVectorBytes == 32;

// Arm multiplies by one word of a register as cheaply as by a whole one, and loads less freely.
inline constexpr bool kMultipliesByWord = HWY_TARGET_IS_NEON;

struct Floats {
  using Vector = F32;
  static constexpr auto kTag = kF32;
  static constexpr int kElementsPerWord = 1;

  static HWY_INLINE F32 MulAdd(F32 activations, F32 weights, F32 sum) {
    return hn::MulAdd(activations, weights, sum);
  }
};

struct Pairs {
  using Vector = I32;
  static constexpr auto kTag = kI32;
  static constexpr int kElementsPerWord = 2;

  static HWY_INLINE I32 MulAdd(I32 activations, I32 weights, I32 sum) {
#if defined(__AVX512VNNI__)
    // Clang splits the intrinsic in two to shorten its latency, which a tile has no need of.
    asm("vpdpwssd %2, %1, %0" : "+v"(sum.raw) : "v"(activations.raw), "v"(weights.raw));
    return sum;
#elif defined(__AVXVNNI__)
    asm("%{vex%} vpdpwssd %2, %1, %0" : "+x"(sum.raw) : "x"(activations.raw), "x"(weights.raw));
    return sum;
#elif HWY_TARGET_IS_NEON
    const int16x8_t a = hn::BitCast(kI16, activations).raw;
    const int16x8_t w = hn::BitCast(kI16, weights).raw;
    return I32(vmlal_high_s16(vmlal_s16(sum.raw, vget_low_s16(a), vget_low_s16(w)), a, w));
#else
    return hn::Add(sum, hn::WidenMulPairwiseAdd(kI32, hn::BitCast(kI16, activations),
                                                hn::BitCast(kI16, weights)));
#endif
  }
};

// Only where kHasQuads or kHasSaturatingQuads.
struct Quads {
  using Vector = I32;
  static constexpr auto kTag = kI32;
  static constexpr int kElementsPerWord = 4;

  static HWY_INLINE I32 MulAdd(I32 activations, I32 weights, I32 sum) {
#if defined(__AVX512VNNI__)
    return I32{_mm512_dpbusd_epi32(sum.raw, activations.raw, weights.raw)};
#elif defined(__AVXVNNI__)
    return I32{_mm256_dpbusd_avx_epi32(sum.raw, activations.raw, weights.raw)};
#elif HWY_ARCH_X86
    const I16 halves =
        hn::SatWidenMulPairwiseAdd(kI16, hn::BitCast(kU8, activations), hn::BitCast(kI8, weights));
    return hn::Add(sum, hn::WidenMulPairwiseAdd(kI32, halves, hn::Set(kI16, 1)));
#else
    return hn::SumOfMulQuadAccumulate(kI32, hn::BitCast(kI8, activations),
                                      hn::BitCast(kI8, weights), sum);
#endif
  }
};

// Words from memory as MulAdd takes them. Arm widens half a vector at a time, so there the first
// members of the pairs go before the second ones.
template <typename Arithmetic>
HWY_INLINE Arithmetic::Vector AsOperand(typename Arithmetic::Vector words) {
  if constexpr (HWY_TARGET_IS_NEON && Arithmetic::kElementsPerWord == 2) {
    return hn::TableLookupBytes(
        words, hn::Dup128VecFromValues(kI32, 0x05040100, 0x0D0C0908, 0x07060302, 0x0F0E0B0A));
  } else {
    return words;
  }
}

#if HWY_TARGET_IS_NEON
// MulAdd with one word of `activations`, which are as in memory, in every lane.
template <int kWord>
HWY_INLINE F32 MulAddWord(Floats /*form*/, F32 activations, F32 weights, F32 sum) {
  return F32(vfmaq_laneq_f32(sum.raw, weights.raw, activations.raw, kWord));
}
template <int kWord>
HWY_INLINE I32 MulAddWord(Pairs /*form*/, I32 activations, I32 weights, I32 sum) {
  const int16x8_t a = hn::BitCast(kI16, activations).raw;
  const int16x8_t w = hn::BitCast(kI16, weights).raw;
  const int32x4_t first = vmlal_laneq_s16(sum.raw, vget_low_s16(w), a, 2 * kWord);
  return I32(vmlal_high_laneq_s16(first, w, a, 2 * kWord + 1));
}
#ifdef __ARM_FEATURE_DOTPROD
template <int kWord>
HWY_INLINE I32 MulAddWord(Quads /*form*/, I32 activations, I32 weights, I32 sum) {
  return I32(vdotq_laneq_s32(sum.raw, hn::BitCast(kI8, weights).raw,
                             hn::BitCast(kI8, activations).raw, kWord));
}
#endif
#endif

}  // namespace darter::cpu::DARTER_ISA
