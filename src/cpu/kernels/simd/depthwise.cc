#include "cpu/kernels/depthwise.h"

#include "cpu/kernels/simd/arithmetic.h"
#include "cpu/kernels/simd/tile.h"

namespace darter::cpu::DARTER_ISA {
namespace {

// Each input pixel is loaded once per segment, for all the outputs of the tile that it touches.
template <typename Arithmetic, int kTaps, int kStride, int kPixels>
HWY_NOINLINE void FilterTiles(const DepthwiseArgs& args) {
  using Vector = Arithmetic::Vector;
  constexpr bool kFloat = hwy::IsSame<Vector, F32>();
  constexpr int kColumns = (kPixels - 1) * kStride + kTaps;
  const ptrdiff_t stride = args.input_stride;

  for (int32_t next = 0; next < args.pixels; next += kPixels) {
    const int32_t pixel = Least(next, args.pixels - kPixels);  // The last tile overlaps.
    const ptrdiff_t first_column = pixel * kStride - args.pad_before;
    const ptrdiff_t columns_left = args.input_pixels - first_column;
    const std::byte* channel_weights = args.weights;
    const int32_t* fields = args.fields;
    for (int32_t channel = 0; channel < args.channels; channel += kLanes) {
      Tile<Vector, kPixels, 1> tile;
      tile.StartWithBias(fields);
      const std::byte* weights = channel_weights;
      for (int32_t segment = 0; segment < args.segment_count; ++segment) {
        Vector taps[kTaps];
        DARTER_UNROLL
        for (Vector& tap : taps) {
          tap = AsOperand<Arithmetic>(LoadBytes(Arithmetic::kTag, weights));
          weights += kVectorBytes;
        }
        const std::byte* input = args.segments[segment] + first_column * stride + channel * 4;
        DARTER_UNROLL
        for (int column = 0; column < kColumns; ++column, input = Opaque(input + stride)) {
          // Integer operands come padded.
          if (kFloat && column < kTaps - 1 && first_column < -column) [[unlikely]]
            continue;
          if (kFloat && column > kColumns - kTaps && columns_left <= column) [[unlikely]]
            continue;
          const Vector activations = AsOperand<Arithmetic>(LoadBytes(Arithmetic::kTag, input));
          DARTER_UNROLL
          for (int tap = 0; tap < kTaps; ++tap) {
            const int p = (column - tap) / kStride;
            if (tap > column || (column - tap) % kStride != 0 || p >= kPixels) continue;
            tile.sums[p][0] = InOrder(Arithmetic::MulAdd(activations, taps[tap], tile.sums[p][0]));
          }
        }
      }
      tile.Finish(args.epilogue, fields,
                  {args.output + pixel * args.output_stride +
                       channel * (kFloat ? 4 : args.epilogue.output_bytes),
                   args.output_stride,
                   args.channels - channel,
                   {args.sample}});
      channel_weights += args.weights_stride;
      fields += kFieldWords<Vector>;
    }
  }
}

template <typename Arithmetic, int kTaps, int kStride>
void FilterRow(const DepthwiseArgs& args) {
  // A tile costs about one pixel more than it has.
  const auto cost = [&](int size) {
    return size > args.pixels ? INT32_MAX : (args.pixels + size - 1) / size * (size + 1);
  };
  const int32_t least = Least(Least(cost(8), cost(7)), Least(cost(4), cost(1)));
  if (least == cost(8)) return FilterTiles<Arithmetic, kTaps, kStride, 8>(args);
  if (least == cost(7)) return FilterTiles<Arithmetic, kTaps, kStride, 7>(args);
  if (least == cost(4)) return FilterTiles<Arithmetic, kTaps, kStride, 4>(args);
  FilterTiles<Arithmetic, kTaps, kStride, 1>(args);
}

template <typename Arithmetic>
DepthwiseKernels::Row FindRow(int32_t taps, int32_t stride) {
  if (stride == 1 && taps == 1) return FilterRow<Arithmetic, 1, 1>;
  if (stride == 1 && taps == 3) return FilterRow<Arithmetic, 3, 1>;
  if (stride == 2 && taps == 3) return FilterRow<Arithmetic, 3, 2>;
  if (stride == 1 && taps == 5) return FilterRow<Arithmetic, 5, 1>;
  if (stride == 2 && taps == 5) return FilterRow<Arithmetic, 5, 2>;
  if (stride == 1 && taps == 7) return FilterRow<Arithmetic, 7, 1>;
  return nullptr;
}

DepthwiseKernels::Row Find(Form form, int32_t taps, int32_t stride) {
  if (form == Form::kFloat) return FindRow<Floats>(taps, stride);
  if (form == Form::kPairs) return FindRow<Pairs>(taps, stride);
  return FindRow<hwy::If<kHasQuads, Quads, Pairs>>(taps, stride);
}

}  // namespace

constinit const DepthwiseKernels kDepthwiseKernels = {.find = Find};

}  // namespace darter::cpu::DARTER_ISA
