#pragma once

// The vectors of the level being compiled, and what Highway lacks for it.
//
// Everything in this folder stays in the level's namespace and calls no inline function from
// outside it, templates of the standard library included: the linker keeps one copy of those, and
// it might be the one that needs the newest CPU.

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>

#define DARTER_X86 (HWY_ARCH_X86 && HWY_TARGET != HWY_EMU128)
#define DARTER_UNROLL _Pragma("GCC unroll 32")
#define DARTER_ROLLED _Pragma("GCC unroll 1")

namespace darter::cpu::DARTER_ISA {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<float> kF32;
inline constexpr hn::ScalableTag<int32_t> kI32;
inline constexpr hn::ScalableTag<int16_t> kI16;
inline constexpr hn::ScalableTag<int8_t> kI8;
inline constexpr hn::ScalableTag<uint8_t> kU8;
using F32 = hn::Vec<hn::ScalableTag<float>>;
using I32 = hn::Vec<hn::ScalableTag<int32_t>>;
using I16 = hn::Vec<hn::ScalableTag<int16_t>>;
using I8 = hn::Vec<hn::ScalableTag<int8_t>>;
using U8 = hn::Vec<hn::ScalableTag<uint8_t>>;

inline constexpr int kLanes = hn::MaxLanes(kF32);
inline constexpr int kVectorBytes = 4 * kLanes;
inline constexpr int kRegisters = DARTER_X86 && kVectorBytes < 64 ? 16 : 32;
// Whether a load or store of some lanes costs no more than one of all.
inline constexpr bool kHasMasks = DARTER_X86 && kVectorBytes == 64;

template <typename T>
HWY_INLINE constexpr T Least(T a, T b) {
  return a < b ? a : b;
}

// These make the compiler forget where a value came from, and keep the order in which they are
// called. Tiles use every register, and left to rearrange their loops, compilers spill.
template <typename T>
HWY_INLINE T Opaque(T scalar) {
  asm("" : "+r"(scalar));
  return scalar;
}
template <typename Vector>
HWY_INLINE Vector InOrder(Vector vector) {
#if DARTER_X86
  asm volatile("" : "+v"(vector.raw));
#elif HWY_TARGET_IS_NEON
  asm volatile("" : "+w"(vector.raw));
#endif
  return vector;
}

template <typename D>
HWY_INLINE hn::Vec<D> LoadBytes(D d, const void* address) {
  return hn::BitCast(d, hn::LoadU(kU8, static_cast<const uint8_t*>(address)));
}

// The 32-bit word at any address, in every lane.
template <typename D>
HWY_INLINE hn::Vec<D> BroadcastWord(D d, const void* address) {
  float word;
  __builtin_memcpy(&word, address, sizeof(word));
  return hn::BitCast(d, hn::Set(kF32, word));
}

// Like the reference kernels, these two let a NaN through.
HWY_INLINE F32 AtLeast(F32 value, F32 low) {
  return DARTER_X86 ? hn::Max(low, value) : hn::IfThenElse(hn::Lt(value, low), low, value);
}
HWY_INLINE F32 AtMost(F32 value, F32 high) {
  return DARTER_X86 ? hn::Min(high, value) : hn::IfThenElse(hn::Gt(value, high), high, value);
}

// The same for a bound that is never NaN, which makes them one instruction on Arm too.
#if HWY_TARGET_IS_NEON
HWY_INLINE F32 ClampBelow(F32 value, F32 low) { return F32(vmaxq_f32(value.raw, low.raw)); }
HWY_INLINE F32 ClampAbove(F32 value, F32 high) { return F32(vminq_f32(value.raw, high.raw)); }
#else
HWY_INLINE F32 ClampBelow(F32 value, F32 low) { return AtLeast(value, low); }
HWY_INLINE F32 ClampAbove(F32 value, F32 high) { return AtMost(value, high); }
#endif

// Highway's portable division gives zero for a zero divisor.
HWY_INLINE F32 Divide(F32 a, F32 b) {
#if HWY_TARGET == HWY_EMU128
  for (int i = 0; i < kLanes; ++i) a.raw[i] /= b.raw[i];
  return a;
#else
  return hn::Div(a, b);
#endif
}

HWY_INLINE F32 HardSwish(F32 value) {
  const F32 gate = hn::MulAdd(value, hn::Set(kF32, 1.0F / 6), hn::Set(kF32, 0.5F));
  return hn::Mul(value, ClampAbove(ClampBelow(gate, hn::Zero(kF32)), hn::Set(kF32, 1)));
}

HWY_INLINE F32 PRelu(F32 value, F32 slope) {
  const F32 sloped = hn::Mul(value, slope);
  if constexpr (DARTER_X86) return hn::IfNegativeThenElse(value, sloped, value);
  return hn::IfThenElse(hn::Lt(value, hn::Zero(kF32)), sloped, value);
}

// Highway's takes more shuffles, which compete with the shifts around it. The even lanes of
// `odd_b` are the odd ones of `b`.
HWY_INLINE I32 MulHigh(I32 a, I32 b, I32 odd_b) {
  if constexpr (!DARTER_X86) return hn::MulHigh(a, b);
  const I32 even = hn::BitCast(kI32, hn::MulEven(a, b));
  const I32 odd = hn::BitCast(kI32, hn::MulEven(hn::DupOdd(a), odd_b));
  if constexpr (kVectorBytes == 64) return hn::OddEven(odd, hn::DupOdd(even));
  return hn::OddEven(odd, InOrder(hn::DupOdd(even)));
}
HWY_INLINE I32 MulHigh(I32 a, I32 b) { return MulHigh(a, b, hn::DupOdd(b)); }

// MulHigh of `a << left`, which must not overflow, where `left` is positive or `b` is zero. It
// reads a word past the vector at `b`.
HWY_INLINE I32 ShiftedMulHigh(I32 a, I32 left, const int32_t* b) {
#if HWY_TARGET_IS_NEON
  return I32(vqdmulhq_s32(vshlq_s32(a.raw, hn::Sub(left, hn::Set(kI32, 1)).raw), vld1q_s32(b)));
#else
  return MulHigh(hn::Shl(a, left), LoadBytes(kI32, b), LoadBytes(kI32, b + 1));
#endif
}

// The first word of each 16-byte block, then the second of each, and so on.
template <typename Vector>
HWY_INLINE Vector WordsAcrossBlocks(Vector vector) {
  constexpr int kBlocks = kLanes / 4;
  if constexpr (kBlocks == 1) return vector;
  HWY_ALIGN int32_t order[kLanes];
  DARTER_UNROLL
  for (int i = 0; i < kLanes; ++i) order[i] = i % kBlocks * 4 + i / kBlocks;
  return hn::BitCast(hn::DFromV<Vector>(), hn::TableLookupLanes(hn::BitCast(kI32, vector),
                                                                hn::SetTableIndices(kI32, order)));
}

// The lanes of four vectors in order, saturated to bytes.
HWY_INLINE I8 PackBytes(I32 a, I32 b, I32 c, I32 d) {
  return WordsAcrossBlocks(hn::ReorderDemote2To(kI8, hn::ReorderDemote2To(kI16, a, b),
                                                hn::ReorderDemote2To(kI16, c, d)));
}

// Copies a few bytes, at most `kMost`, without a call.
template <size_t kMost>
HWY_INLINE void CopyShort(const void* from, size_t bytes, void* to) {
  const auto* source = static_cast<const uint8_t*>(from);
  auto* target = static_cast<uint8_t*>(to);
  size_t at = 0;
  DARTER_UNROLL
  for (size_t piece = size_t{1} << (63 - __builtin_clzll(kMost)); piece > 0; piece /= 2) {
    if ((bytes & piece) == 0) continue;
    if (at + piece > kMost) __builtin_unreachable();
    __builtin_memcpy(target + at, source + at, piece);
    at += piece;
  }
}

// These copy the first `bytes` of a local array, which must be whole vectors or a power of two
// long. With masks they touch all of it, since a masked access to a recent store, or the reverse,
// stalls.
template <typename T, size_t kCount>
HWY_INLINE void CopyToArray(const void* from, size_t bytes, T (&to)[kCount]) {
  if constexpr (kHasMasks) {
    constexpr hn::CappedTag<uint8_t, sizeof(to)> kPiece;
    static_assert(sizeof(to) % hn::MaxLanes(kPiece) == 0);
    DARTER_UNROLL
    for (size_t at = 0; at < kCount * sizeof(T); at += kVectorBytes) {
      const auto present = hn::FirstN(kPiece, bytes - Least(at, bytes));
      hn::StoreU(hn::MaskedLoad(present, kPiece, static_cast<const uint8_t*>(from) + at), kPiece,
                 reinterpret_cast<uint8_t*>(to) + at);
    }
  } else {
    __builtin_memset(to, 0, sizeof(to));
    CopyShort<sizeof(to)>(from, bytes, to);
  }
}
template <typename T, size_t kCount>
HWY_INLINE void CopyFromArray(const T (&from)[kCount], size_t bytes, void* to) {
  if constexpr (kHasMasks) {
    constexpr hn::CappedTag<uint8_t, sizeof(from)> kPiece;
    static_assert(sizeof(from) % hn::MaxLanes(kPiece) == 0);
    DARTER_UNROLL
    for (size_t at = 0; at < kCount * sizeof(T); at += kVectorBytes) {
      hn::BlendedStore(hn::LoadU(kPiece, reinterpret_cast<const uint8_t*>(from) + at),
                       hn::FirstN(kPiece, bytes - Least(at, bytes)), kPiece,
                       static_cast<uint8_t*>(to) + at);
    }
  } else {
    CopyShort<sizeof(from)>(from, bytes, to);
  }
}

// Calls `block(inputs, output)` for each kBlock elements of `count`. The last few go through a
// copy, so nothing past the end of an array is read or written.
template <size_t kBlock, typename In, size_t kInputs, typename Out, typename Block>
HWY_INLINE void ForEachBlock(const In* const (&inputs)[kInputs], size_t count, Out* output,
                             const Block& block) {
  const In* at[kInputs];
  size_t done = 0;
  for (; done + kBlock <= count; done += kBlock) {
    for (size_t i = 0; i < kInputs; ++i) at[i] = inputs[i] + done;
    block(at, output + done);
  }
  if (done == count) return;
  HWY_ALIGN In last_inputs[kInputs][kBlock];
  HWY_ALIGN Out last_output[kBlock];
  for (size_t i = 0; i < kInputs; ++i) {
    CopyToArray(inputs[i] + done, (count - done) * sizeof(In), last_inputs[i]);
    at[i] = last_inputs[i];
  }
  block(at, last_output);
  CopyFromArray(last_output, (count - done) * sizeof(Out), output + done);
}

}  // namespace darter::cpu::DARTER_ISA
