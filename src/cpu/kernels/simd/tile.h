#pragma once

// A tile is the sums of a few pixels by a few vectors of channels, held in registers.

#include "cpu/kernels/epilogue.h"
#include "cpu/kernels/simd/lanes.h"

namespace darter::cpu::DARTER_ISA {

struct TileOutput {
  std::byte* first;
  ptrdiff_t stride;
  int32_t channels;  // Those of the tile that exist.
  Samples samples{};
};

// The fewest tiles, all of nearly one size: a small last tile would wait on its own sums.
struct Tiling {
  HWY_INLINE Tiling(int32_t pixels, int most_pixels) {
    const int32_t tiles = (pixels + most_pixels - 1) / most_pixels;
    size = pixels / tiles;
    in_larger = pixels % tiles * (size + 1);
  }

  int32_t size;
  int32_t in_larger;  // The first pixels are in tiles of one more.
};

// The rare endings are calls, so that each shape of tile does not carry a copy of them.
void CopyTile(const std::byte* tile, int pixels, size_t tile_bytes, size_t bytes, std::byte* output,
              ptrdiff_t stride);
void FinishAnySums(const int32_t* sums, int pixels, int vectors, const Epilogue& epilogue,
                   const int32_t* fields, const TileOutput& output);

template <typename Vector>
inline constexpr int kFieldWords =
    kLanes * (hwy::IsSame<Vector, F32>() ? int{FloatField::kCount} : int{IntegerField::kCount});

HWY_INLINE I8 ClampAndFlip(I8 bytes, const Epilogue& epilogue) {
  const I8 clamped =
      hn::Min(hn::Max(bytes, hn::Set(kI8, epilogue.low_byte)), hn::Set(kI8, epilogue.high_byte));
  return hn::Xor(clamped, hn::Set(kI8, epilogue.flip));
}

// Epilogue::Kind::kDequantize, for one vector of channels.
class Dequantizer {
 public:
  HWY_INLINE Dequantizer(const Epilogue& epilogue, const int32_t* fields)
      : weight_sum_(LoadBytes(kI32, fields + DequantizeField::kWeightSum * kLanes)),
        scale_(LoadBytes(kF32, fields + DequantizeField::kScale * kLanes)),
        bias_(LoadBytes(kF32, fields + DequantizeField::kBias * kLanes)),
        low_(hn::Set(kF32, epilogue.low)),
        high_(hn::Set(kF32, epilogue.high)) {}

  HWY_INLINE F32 operator()(I32 sum, const Sample& sample) const {
    const F32 centred =
        hn::ConvertTo(kF32, hn::NegMulAdd(hn::Set(kI32, sample.zero_point), weight_sum_, sum));
    // Unfused, as in the reference: the next layer's quantization would magnify a last bit.
    const F32 product = hn::Mul(centred, hn::Mul(hn::Set(kF32, sample.scale), scale_));
    return AtMost(AtLeast(hn::Add(product, bias_), low_), high_);
  }

 private:
  I32 weight_sum_;
  F32 scale_;
  F32 bias_;
  F32 low_;
  F32 high_;
};

template <typename Vector, int kPixels, int kVectors>
struct Tile {
  static constexpr bool kFloat = hwy::IsSame<Vector, F32>();
  using Kind = Epilogue::Kind;

  Vector sums[kPixels][kVectors];

  static HWY_INLINE Vector Field(const int32_t* fields, int vector, int field) {
    return LoadBytes(hn::DFromV<Vector>(), fields + vector * kFieldWords<Vector> + field * kLanes);
  }

  // Replaces each sum by `change(sum, pixel, vector)`.
  template <typename Change>
  HWY_INLINE void Apply(const Change& change) {
    DARTER_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      DARTER_UNROLL
      for (int p = 0; p < kPixels; ++p) sums[p][v] = change(sums[p][v], p, v);
    }
  }

  // Apply, for a change with temporaries. For Arm, compilers would interleave them all, and spill.
  template <typename Change>
  HWY_INLINE void ApplyInTurn(const Change& change) {
    if constexpr (!HWY_TARGET_IS_NEON) return Apply(change);
    constexpr int kTogether = 4;
    constexpr int kCount = kPixels * kVectors;
    const auto sum = [&](int i) -> Vector& { return sums[i / kVectors][i % kVectors]; };
    DARTER_UNROLL
    for (int i = 0; i < kCount + kTogether; ++i) {
      if (i >= kTogether) sum(i - kTogether) = InOrder(sum(i - kTogether));
      if (i < kCount) sum(i) = change(InOrder(sum(i)), i / kVectors, i % kVectors);
    }
  }

  HWY_INLINE void StartWithBias(const int32_t* fields) {
    DARTER_UNROLL
    for (int i = 0; i < kPixels * kVectors; ++i) {
      sums[i / kVectors][i % kVectors] = Field(fields, i % kVectors, FloatField::kBias);
    }
  }

  HWY_INLINE void Finish(const Epilogue& epilogue, const int32_t* fields, TileOutput output) {
    HWY_ALIGN std::byte spill[kPixels * kVectors * kVectorBytes];
    // Integers that stay as they are come in whole vectors.
    if (!kFloat && epilogue.kind == Kind::kNone) return StoreWords(output.first, output.stride);
    if (!kFloat && epilogue.kind >= Kind::kRescaleAny) {
      StoreWords(spill, kVectors * kVectorBytes);
      return FinishAnySums(reinterpret_cast<const int32_t*>(spill), kPixels, kVectors, epilogue,
                           fields, TileOutput{output});
    }
    constexpr int kElementBytes = kFloat ? 4 : 1;
    constexpr int kPixelBytes = kVectors * kLanes * kElementBytes;
    const bool whole = output.channels >= kVectors * kLanes;
    std::byte* const first = whole || kHasMasks ? output.first : spill;
    const ptrdiff_t stride = whole || kHasMasks ? output.stride : kPixelBytes;
    if constexpr (kFloat) {
      Activate(epilogue, fields);
      if (kHasMasks && !whole) return StoreFirstFloats(first, stride, output.channels);
      StoreWords(first, stride);
    } else {
      Rescale(epilogue, fields);
      StoreBytes(epilogue, first, stride, output.channels);
    }
    if (!kHasMasks && !whole) [[unlikely]] {
      CopyTile(spill, kPixels, kPixelBytes, output.channels * kElementBytes, output.first,
               output.stride);
    }
  }

 private:
  HWY_INLINE void Activate(const Epilogue& epilogue, const int32_t* fields) {
    if (epilogue.kind == Kind::kNone) return;
    if (epilogue.kind <= Kind::kClamp) {
      Apply([&](F32 sum, int, int) { return ClampBelow(sum, hn::Set(kF32, epilogue.low)); });
      if (epilogue.kind == Kind::kClampBelow) return;
      Apply([&](F32 sum, int, int) { return ClampAbove(sum, hn::Set(kF32, epilogue.high)); });
    } else if (epilogue.kind == Kind::kPRelu) {
      ApplyInTurn(
          [&](F32 sum, int, int v) { return PRelu(sum, Field(fields, v, FloatField::kSlope)); });
    } else {
      ApplyInTurn([](F32 sum, int, int) { return HardSwish(sum); });
    }
  }

  HWY_INLINE void Rescale(const Epilogue& epilogue, const int32_t* fields) {
    const auto high_product = [&](I32 sum, int v) {
      return ShiftedMulHigh(sum, Field(fields, v, IntegerField::kLeft),
                            fields + v * kFieldWords<I32> + IntegerField::kMultiplier * kLanes);
    };
    const auto round = [&](I32 product, int v) {
      return hn::Shr(hn::Add(product, Field(fields, v, IntegerField::kRound)),
                     Field(fields, v, IntegerField::kRight));
    };
    if (epilogue.kind == Kind::kRescaleUnsigned) {
      return Apply([&](I32 sum, int, int v) { return round(high_product(sum, v), v); });
    }
    Apply([&](I32 sum, int, int v) {
      const I32 product = high_product(sum, v);  // It has the sum's sign.
      const I32 tie = hn::And(hn::BroadcastSignBit(product), Field(fields, v, IntegerField::kTie));
      return round(hn::Add(product, tie), v);
    });
  }

  HWY_INLINE void StoreWords(std::byte* pixel, ptrdiff_t stride) const {
    DARTER_UNROLL
    for (int p = 0; p < kPixels; ++p, pixel += stride) {
      DARTER_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        hn::StoreU(hn::BitCast(kU8, sums[p][v]), kU8,
                   reinterpret_cast<uint8_t*>(pixel) + v * kVectorBytes);
      }
    }
  }

  HWY_INLINE void StoreFirstFloats(std::byte* pixel, ptrdiff_t stride, int32_t channels) const {
    DARTER_UNROLL
    for (int p = 0; p < kPixels; ++p, pixel += stride) {
      DARTER_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const auto present = hn::Lt(hn::Iota(kI32, v * kLanes), hn::Set(kI32, channels));
        hn::BlendedStore(sums[p][v], hn::RebindMask(kF32, present), kF32,
                         reinterpret_cast<float*>(pixel) + v * kLanes);
      }
    }
  }

  // Four vectors of sums fill one of bytes, so narrow tiles pack several pixels together.
  HWY_INLINE void StoreBytes(const Epilogue& epilogue, std::byte* pixel, ptrdiff_t stride,
                             int32_t channels) const {
    constexpr int kTogether = 4 / kVectors;
    constexpr hn::FixedTag<int8_t, kVectorBytes / kTogether> kPixel;
    const Epilogue limits = epilogue;
    DARTER_UNROLL
    for (int p = 0; p < kPixels; p += kTogether) {
      const auto sum = [&](int i) {
        return sums[Least(p + i / kVectors, kPixels - 1)][i % kVectors];
      };
      HWY_ALIGN int8_t bytes[kVectorBytes];
      hn::Store(ClampAndFlip(PackBytes(sum(0), sum(1), sum(2), sum(3)), limits), kI8, bytes);
      const int together = Least(kTogether, kPixels - p);
      DARTER_UNROLL
      for (int i = 0; i < together; ++i, pixel += stride) {
        const int8_t* const from = bytes + i * kVectors * kLanes;
        if constexpr (kHasMasks) {
          hn::BlendedStore(hn::Load(kPixel, from),
                           hn::FirstN(kPixel, Least(channels, kVectors * kLanes)), kPixel,
                           reinterpret_cast<int8_t*>(pixel));
        } else {
          __builtin_memcpy(pixel, from, size_t{kVectors} * kLanes);
        }
      }
    }
  }
};

}  // namespace darter::cpu::DARTER_ISA
