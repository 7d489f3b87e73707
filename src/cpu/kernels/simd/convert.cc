#include "cpu/kernels/convert.h"

#include "cpu/kernels/simd/halves.h"
#include "cpu/kernels/simd/lanes.h"

namespace darter::cpu::DARTER_ISA {
namespace {

constexpr hn::Half<hn::ScalableTag<uint8_t>> kHalfU8;

HWY_INLINE I16 Widen(const uint8_t* bytes, uint8_t flip) {
  return hn::PromoteTo(kI16, hn::Xor(hn::LoadU(kHalfU8, bytes), hn::Set(kHalfU8, flip)));
}

HWY_INLINE void StoreQuads(U8 a, U8 b, U8 c, U8 d, uint32_t* out) {
  if constexpr (kVectorBytes == 64) {
    // Crossing blocks first takes a quarter fewer shuffles than Highway's way.
    constexpr hn::ScalableTag<uint16_t> kU16;
    constexpr hn::ScalableTag<uint32_t> kU32;
    const U8 rows[] = {WordsAcrossBlocks(a), WordsAcrossBlocks(b), WordsAcrossBlocks(c),
                       WordsAcrossBlocks(d)};
    const auto store = [&](auto ab, auto cd, uint32_t* to) {
      hn::StoreU(hn::ZipLower(kU32, ab, cd), kU32, to);
      hn::StoreU(hn::ZipUpper(kU32, ab, cd), kU32, to + kLanes);
    };
    store(hn::ZipLower(kU16, rows[0], rows[1]), hn::ZipLower(kU16, rows[2], rows[3]), out);
    store(hn::ZipUpper(kU16, rows[0], rows[1]), hn::ZipUpper(kU16, rows[2], rows[3]),
          out + 2 * kLanes);
  } else {
    hn::StoreInterleaved4(a, b, c, d, kU8, reinterpret_cast<uint8_t*>(out));
  }
}

void CopyBytes(const uint8_t* const* rows, size_t count, uint8_t flip, void* output) {
  ForEachBlock<kVectorBytes>(
      {rows[0]}, count, static_cast<uint8_t*>(output), [&](const uint8_t* const* in, uint8_t* out) {
        hn::StoreU(hn::Xor(hn::LoadU(kU8, in[0]), hn::Set(kU8, flip)), kU8, out);
      });
}

void WidenBytes(const uint8_t* const* rows, size_t count, uint8_t flip, void* output) {
  ForEachBlock<kVectorBytes / 2>(
      {rows[0]}, count, static_cast<int16_t*>(output),
      [&](const uint8_t* const* in, int16_t* out) { hn::StoreU(Widen(in[0], flip), kI16, out); });
}

void InterleavePairs(const uint8_t* const* rows, size_t count, uint8_t flip, void* output) {
  ForEachBlock<kVectorBytes / 2>({rows[0], rows[1]}, count, static_cast<uint32_t*>(output),
                                 [&](const uint8_t* const* in, uint32_t* out) {
                                   hn::StoreInterleaved2(Widen(in[0], flip), Widen(in[1], flip),
                                                         kI16, reinterpret_cast<int16_t*>(out));
                                 });
}

void InterleaveShorts(const uint8_t* const* rows, size_t count, uint8_t /*flip*/, void* output) {
  ForEachBlock<kVectorBytes>({rows[0], rows[1]}, count, static_cast<int16_t*>(output),
                             [](const uint8_t* const* in, int16_t* out) {
                               hn::StoreInterleaved2(LoadBytes(kI16, in[0]), LoadBytes(kI16, in[1]),
                                                     kI16, out);
                             });
}

void InterleaveQuads(const uint8_t* const* rows, size_t count, uint8_t flip, void* output) {
  ForEachBlock<kVectorBytes>(
      {rows[0], rows[1], rows[2], rows[3]}, count, static_cast<uint32_t*>(output),
      [&](const uint8_t* const* in, uint32_t* out) {
        const auto row = [&](int i) { return hn::Xor(hn::LoadU(kU8, in[i]), hn::Set(kU8, flip)); };
        StoreQuads(row(0), row(1), row(2), row(3), out);
      });
}

void WidenFloat16(const void* input, size_t count, float* output) {
  ForEachBlock<kLanes>(
      {static_cast<const uint16_t*>(input)}, count, output,
      [&](const uint16_t* const* in, float* out) { hn::StoreU(LoadHalves(in[0]), kF32, out); });
}

}  // namespace

constinit const ConvertKernels kConvertKernels = {
    .copy_bytes = CopyBytes,
    .widen_bytes = WidenBytes,
    .interleave_pairs = InterleavePairs,
    .interleave_shorts = InterleaveShorts,
    .interleave_quads = InterleaveQuads,
    .widen_float16 = WidenFloat16,
};

}  // namespace darter::cpu::DARTER_ISA
