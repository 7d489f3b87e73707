#include "cpu/kernels/simd/tile.h"

#include "cpu/kernels/simd/rescale.h"

namespace darter::cpu::DARTER_ISA {

void CopyTile(const std::byte* tile, int pixels, size_t tile_bytes, size_t bytes, std::byte* output,
              ptrdiff_t stride) {
  for (int p = 0; p < pixels; ++p) CopyShort(tile + p * tile_bytes, bytes, output + p * stride);
}

void FinishAnySums(const int32_t* sums, int pixels, int vectors, const Epilogue& epilogue,
                   const int32_t* fields, TileOutput output) {
  const I32 zero_point = hn::Set(kI32, epilogue.zero_point);
  const I32 low = hn::Set(kI32, epilogue.low_byte - epilogue.zero_point);
  const I32 high = hn::Set(kI32, epilogue.high_byte - epilogue.zero_point);
  constexpr hn::Rebind<int8_t, hn::ScalableTag<int32_t>> kBytes;
  for (int v = 0; v < vectors && v * kLanes < output.channels; ++v) {
    const auto field = [&](int which) { return Tile<I32, 1, 1>::Field(fields, v, which); };
    const VectorMultiplier rescale(field(IntegerField::kMultiplier), field(IntegerField::kLeft),
                                   field(IntegerField::kRight));
    for (int p = 0; p < pixels; ++p) {
      const I32 scaled = rescale(hn::Load(kI32, sums + (p * vectors + v) * kLanes));
      const I32 value = hn::Add(hn::Min(hn::Max(scaled, low), high), zero_point);
      int8_t bytes[kLanes];
      hn::StoreU(hn::Xor(hn::DemoteTo(kBytes, value), hn::Set(kBytes, epilogue.flip)), kBytes,
                 bytes);
      CopyShort(bytes, Least(kLanes, output.channels - v * kLanes),
                output.first + p * output.stride + v * kLanes);
    }
  }
}

}  // namespace darter::cpu::DARTER_ISA
