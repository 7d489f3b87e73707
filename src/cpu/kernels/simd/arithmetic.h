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
    return I32{_mm512_dpwssd_epi32(sum.raw, activations.raw, weights.raw)};
#elif defined(__AVXVNNI__)
    return I32{_mm256_dpwssd_avx_epi32(sum.raw, activations.raw, weights.raw)};
#else
    return hn::Add(sum, hn::WidenMulPairwiseAdd(kI32, hn::BitCast(kI16, activations),
                                                hn::BitCast(kI16, weights)));
#endif
  }
};

// Only where kHasQuads.
struct Quads {
  using Vector = I32;
  static constexpr auto kTag = kI32;
  static constexpr int kElementsPerWord = 4;

  static HWY_INLINE I32 MulAdd(I32 activations, I32 weights, I32 sum) {
#if defined(__AVX512VNNI__)
    return I32{_mm512_dpbusd_epi32(sum.raw, activations.raw, weights.raw)};
#elif defined(__AVXVNNI__)
    return I32{_mm256_dpbusd_avx_epi32(sum.raw, activations.raw, weights.raw)};
#else
    return hn::SumOfMulQuadAccumulate(kI32, hn::BitCast(kI8, activations),
                                      hn::BitCast(kI8, weights), sum);
#endif
  }
};

}  // namespace darter::cpu::DARTER_ISA
