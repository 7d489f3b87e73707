#pragma once

// A table of 256 bytes, by the widest shuffle that each level has.

#include "cpu/kernels/integer_map.h"
#include "cpu/kernels/simd/elements.h"

namespace darter::cpu::DARTER_ISA {

template <typename T>
HWY_INLINE void LookUpEach(const T* entries, const MapCall& call) {
  LookUpEach(static_cast<const T*>(call.inputs[0]), call.count, static_cast<T*>(call.output),
             [entries](T index) { return entries[index]; });
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2

#if HWY_TARGET <= HWY_AVX3
// VBMI serves only here, so it is not a level of its own.
__attribute__((target("avx512vbmi"))) inline void LookUpByPermutes(const uint8_t* entries,
                                                                   const MapCall& call) {
  const __m512i quarters[] = {_mm512_load_si512(entries), _mm512_load_si512(entries + 64),
                              _mm512_load_si512(entries + 128), _mm512_load_si512(entries + 192)};
  const auto* input = static_cast<const uint8_t*>(call.inputs[0]);
  auto* output = static_cast<uint8_t*>(call.output);
  for (size_t at = 0, count = call.count; at < count; at += 64) {
    const __mmask64 valid = _bzhi_u64(~uint64_t{0}, Least<size_t>(count - at, 64));
    const __m512i x = _mm512_maskz_loadu_epi8(valid, input + at);
    const __m512i lower = _mm512_permutex2var_epi8(quarters[0], x, quarters[1]);
    const __m512i upper = _mm512_permutex2var_epi8(quarters[2], x, quarters[3]);
    _mm512_mask_storeu_epi8(output + at, valid,
                            _mm512_mask_blend_epi8(_mm512_movepi8_mask(x), lower, upper));
  }
}
#endif

inline constexpr float kLookUpCycles = PerVector(3);

// A shuffle gives zero for a negative index, so the changes up to a byte's own row add up to its
// entry.
inline void LookUpBytes(const ByteLookup& table, const MapCall& call) {
#if HWY_TARGET <= HWY_AVX3
  if (__builtin_cpu_supports("avx512vbmi")) return LookUpByPermutes(table.entries, call);
#endif
  MapBlocks<kVectorBytes, 1, uint8_t, int8_t>(
      call, [&](const uint8_t* const* in, int8_t* out) DARTER_INLINE_LAMBDA {
        const I8 x = LoadBytes(kI8, in[0]);
        I8 index = hn::And(x, hn::Set(kI8, 0x7F));
        I8 halves[] = {hn::Zero(kI8), hn::Zero(kI8)};
        DARTER_UNROLL
        for (int row = 0; row < 8; ++row, index = hn::Sub(index, hn::Set(kI8, 16))) {
          DARTER_UNROLL
          for (int half = 0; half < 2; ++half) {
            const U8 changes = hn::LoadDup128(kU8, table.changes + 128 * half + 16 * row);
            halves[half] = hn::Xor(halves[half], hn::TableLookupBytesOr0(changes, index));
          }
        }
        hn::StoreU(hn::IfNegativeThenElse(x, halves[1], halves[0]), kI8, out);
      });
}

#elif HWY_ARCH_ARM_A64 && HWY_TARGET_IS_NEON

inline constexpr float kLookUpCycles = PerVector(3);

inline void LookUpBytes(const ByteLookup& table, const MapCall& call) {
  uint8x16x4_t quarters[4];
  for (int i = 0; i < 4; ++i) quarters[i] = vld1q_u8_x4(table.entries + 64 * i);
  MapBlocks<16, 1, uint8_t, uint8_t>(call, [&](const uint8_t* const* in, uint8_t* out) {
    uint8x16_t index = vld1q_u8(in[0]);
    uint8x16_t result = vqtbl4q_u8(quarters[0], index);
    DARTER_UNROLL
    for (int i = 1; i < 4; ++i) {
      index = vsubq_u8(index, vdupq_n_u8(64));
      result = vqtbx4q_u8(result, quarters[i], index);
    }
    vst1q_u8(out, result);
  });
}

#else

inline constexpr float kLookUpCycles = 1;

inline void LookUpBytes(const ByteLookup& table, const MapCall& call) {
  LookUpEach(table.entries, call);
}

#endif

}  // namespace darter::cpu::DARTER_ISA
