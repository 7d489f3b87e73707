#include "cpu/kernels/winograd.h"

#include "cpu/kernels/simd/tile.h"

namespace darter::cpu::DARTER_ISA {
namespace {

constexpr float kA = kWinogradNear;
constexpr float kB = kWinogradFar;

HWY_INLINE F32 Times(float factor, F32 value, F32 plus) {
  return hn::MulAdd(hn::Set(kF32, factor), value, plus);
}

// Each of these four is one axis of a transform, from `in(i)` to `out(i, value)`.
template <typename In, typename Out>
HWY_INLINE void Spread(hwy::SizeTag<2> /*size*/, const In& in, const Out& out) {
  const auto d1 = in(1);
  const auto d2 = in(2);
  out(0, hn::Sub(in(0), d2));
  out(1, hn::Add(d2, d1));
  out(2, hn::Sub(d2, d1));
  out(3, hn::Sub(in(3), d1));
}

template <typename In, typename Out>
HWY_INLINE void Spread(hwy::SizeTag<4> /*size*/, const In& in, const Out& out) {
  const F32 d[6] = {in(0), in(1), in(2), in(3), in(4), in(5)};
  const auto end = [&](int i) {
    return Times(kA * kA * kB * kB, d[i], Times(-(kA * kA + kB * kB), d[i + 2], d[i + 4]));
  };
  const auto pair = [&](int i, float point, float other) {
    const F32 even = Times(-other * other, d[2], d[4]);
    const F32 odd = Times(-other * other, d[1], d[3]);
    out(i, Times(point, odd, even));
    out(i + 1, hn::NegMulAdd(hn::Set(kF32, point), odd, even));
  };
  out(0, end(0));
  pair(1, kA, kB);
  pair(3, kB, kA);
  out(5, end(1));
}

template <typename In, typename Out>
HWY_INLINE void Gather(hwy::SizeTag<2> /*size*/, const In& in, const Out& out) {
  const auto m1 = in(1);
  const auto m2 = in(2);
  out(0, hn::Add(hn::Add(m1, m2), in(0)));
  out(1, hn::Add(hn::Sub(m1, m2), in(3)));
}

template <typename In, typename Out>
HWY_INLINE void Gather(hwy::SizeTag<4> /*size*/, const In& in, const Out& out) {
  const F32 near_even = hn::Add(in(1), in(2));
  const F32 near_odd = hn::Sub(in(1), in(2));
  const F32 far_even = hn::Add(in(3), in(4));
  const F32 far_odd = hn::Sub(in(3), in(4));
  out(0, hn::Add(hn::Add(near_even, far_even), in(0)));
  out(1, Times(kA, near_odd, hn::Mul(hn::Set(kF32, kB), far_odd)));
  out(2, Times(kA * kA, near_even, hn::Mul(hn::Set(kF32, kB * kB), far_even)));
  out(3, Times(kA * kA * kA, near_odd, Times(kB * kB * kB, far_odd, in(5))));
}

template <typename Vector, int kSize>
void TransformInput(const std::byte* const* rows, const WinogradTiles& layout, std::byte* output) {
  constexpr int kPoints = kSize + 2;
  constexpr hn::DFromV<Vector> kTag;
  const WinogradTiles tiles = layout;
  const ptrdiff_t pixel = tiles.channels * ptrdiff_t{sizeof(hn::TFromV<Vector>)};
  for (ptrdiff_t tile = 0; tile < tiles.count; ++tile) {
    for (ptrdiff_t byte = 0; byte < pixel; byte += kVectorBytes) {
      Vector halfway[kPoints][kPoints];
      DARTER_ROLLED
      for (int y = 0; y < kPoints; ++y) {
        const std::byte* const row = rows[y] + tile * kSize * pixel + byte;
        Spread(
            hwy::SizeTag<kSize>(), [&](int x) { return LoadBytes(kTag, row + x * pixel); },
            [&](int x, Vector value) { halfway[x][y] = value; });
      }
      DARTER_ROLLED
      for (int x = 0; x < kPoints; ++x) {
        auto* const column = reinterpret_cast<uint8_t*>(output) + tile * tiles.tile_stride +
                             x * tiles.point_stride + byte;
        Spread(
            hwy::SizeTag<kSize>(), [&](int y) { return halfway[x][y]; },
            [&](int y, Vector value) {
              hn::StoreU(hn::BitCast(kU8, value), kU8, column + y * kPoints * tiles.point_stride);
            });
      }
    }
  }
}

template <typename Vector, int kPixels>
HWY_INLINE void FinishPixels(const Vector* sums, const WinogradOutputArgs& args, int row,
                             ptrdiff_t pixel, int32_t channel) {
  const int32_t* const fields = args.fields + channel / kLanes * kFieldWords<Vector>;
  const ptrdiff_t stride = args.tiles.channels * ptrdiff_t{args.epilogue.output_bytes};
  const ptrdiff_t offset = pixel * stride + channel * args.epilogue.output_bytes;
  Tile<Vector, kPixels, 1> tile;
  tile.StartWithBias(fields);
  if constexpr (hwy::IsSame<Vector, F32>()) {
    tile.Apply([&](F32 bias, int p, int) { return hn::Add(bias, sums[p]); });
    if (const std::byte* residual = args.residuals[row]; residual != nullptr) {
      tile.Apply([&](F32 sum, int p, int) {
        return hn::Add(sum, LoadBytes(kF32, residual + offset + p * stride));
      });
    }
  } else {
    tile.Apply([&](I32 bias, int p, int) { return hn::Add(bias, hn::ShiftRight<2>(sums[p])); });
    if (args.sample != nullptr && channel + kLanes <= args.tiles.channels) {
      const Dequantizer dequantize(args.epilogue, fields);
      const Sample sample = *args.sample;
      DARTER_UNROLL
      for (int p = 0; p < kPixels; ++p) {
        hn::StoreU(dequantize(tile.sums[p][0], sample), kF32,
                   reinterpret_cast<float*>(args.rows[row] + offset + p * stride));
      }
      return;
    }
  }
  tile.Finish(args.epilogue, fields,
              {args.rows[row] + offset, stride, args.tiles.channels - channel, {args.sample, 0}});
}

template <typename Vector, int kSize>
void TransformOutput(const WinogradOutputArgs& arguments) {
  constexpr int kPoints = kSize + 2;
  const WinogradOutputArgs args = arguments;
  const WinogradTiles& tiles = args.tiles;
  for (ptrdiff_t tile = 0; tile < tiles.count; ++tile) {
    const ptrdiff_t pixel = tile * kSize;
    for (int32_t channel = 0; channel < tiles.channels; channel += kLanes) {
      Vector halfway[kSize][kPoints];
      DARTER_ROLLED
      for (int x = 0; x < kPoints; ++x) {
        const std::byte* const column =
            args.products + tile * tiles.tile_stride + x * tiles.point_stride + channel * 4;
        Gather(
            hwy::SizeTag<kSize>(),
            [&](int y) {
              return LoadBytes(hn::DFromV<Vector>(), column + y * kPoints * tiles.point_stride);
            },
            [&](int y, Vector value) { halfway[y][x] = value; });
      }
      DARTER_ROLLED
      for (int y = 0; y < kSize; ++y) {
        if (args.rows[y] == nullptr) continue;
        Vector sums[kSize];
        Gather(
            hwy::SizeTag<kSize>(), [&](int x) { return halfway[y][x]; },
            [&](int x, Vector value) { sums[x] = value; });
        if (pixel + kSize <= args.pixels) {
          FinishPixels<Vector, kSize>(sums, args, y, pixel, channel);
          continue;
        }
        DARTER_ROLLED
        for (int x = 0; pixel + x < args.pixels; ++x)
          FinishPixels<Vector, 1>(sums + x, args, y, pixel + x, channel);
      }
    }
  }
}

}  // namespace

constinit const WinogradKernels kWinogradKernels = {
    .floats = {{2, TransformInput<F32, 2>, TransformOutput<F32, 2>},
               {4, TransformInput<F32, 4>, TransformOutput<F32, 4>}},
    .integers = {2, TransformInput<I16, 2>, TransformOutput<I32, 2>},
};

}  // namespace darter::cpu::DARTER_ISA
