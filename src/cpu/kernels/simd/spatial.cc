#include "cpu/kernels/spatial.h"

#include "cpu/kernels/simd/lanes.h"

namespace darter::cpu::DARTER_ISA {
namespace {

template <typename T>
using LanesOf = hn::Rebind<T, hn::ScalableTag<float>>;

template <typename T>
HWY_INLINE F32 LoadAsFloats(const T* elements) {
  if constexpr (hwy::IsFloat<T>()) {
    return hn::LoadU(kF32, elements);
  } else {
    return hn::ConvertTo(kF32, hn::PromoteTo(kI32, hn::LoadU(LanesOf<T>(), elements)));
  }
}

// Fills a row with pixels whose channels, from `c` on, are `pixel(x)(c)`. A store that runs into
// the next pixel is overwritten by it.
template <typename T, typename Pixel>
HWY_INLINE void WritePixels(std::byte* output, int32_t pixels, ptrdiff_t channels,
                            const Pixel& pixel) {
  T* out = reinterpret_cast<T*>(output);
  const ptrdiff_t overrun = -channels & (kLanes - 1);
  const T* const end = out + pixels * channels;
  for (int32_t x = 0; x < pixels; ++x, out += channels) {
    const auto lanes = pixel(x);
    const auto elements = [&](ptrdiff_t c) {
      if constexpr (hwy::IsFloat<T>()) {
        return lanes(c);
      } else {
        return hn::DemoteTo(LanesOf<T>(), lanes(c));
      }
    };
    const ptrdiff_t whole =
        end - out >= channels + overrun ? channels : channels + overrun - kLanes;
    ptrdiff_t c = 0;
    DARTER_ROLLED
    for (; c < whole; c += kLanes) hn::StoreU(elements(c), LanesOf<T>(), out + c);
    if (c >= channels) continue;
    T last[kLanes];
    hn::StoreU(elements(c), LanesOf<T>(), last);
    CopyFromArray(last, (channels - c) * sizeof(T), out + c);
  }
}

template <typename T, bool kMax>
void Pool(const PoolArgs& arguments) {
  const PoolArgs args = arguments;
  // A maximum skips NaN, and starts from a value that is not one.
  const auto combine = [](F32 total, F32 value) {
    return kMax ? AtLeast(total, value) : hn::Add(total, value);
  };
  const F32 start = hn::Set(kF32, kMax ? -__builtin_inff() : 0);
  const ptrdiff_t channels = args.channels;
  const size_t elements = args.input_pixels * channels;
  const auto row = [&](int32_t i) { return reinterpret_cast<const T*>(args.rows[i]); };

  // Two rows at a time. The scratch is read beside them, which its slack allows.
  for (int32_t i = 0; i < args.row_count; i += 2) {
    const bool two = i + 1 < args.row_count;
    const float* totals = args.scratch;
    ForEachBlock<kLanes>({row(i), row(two ? i + 1 : i)}, elements, args.scratch,
                         [&](const T* const* in, float* out) {
                           F32 total = combine(start, LoadAsFloats(in[0]));
                           if (two) total = combine(total, LoadAsFloats(in[1]));
                           if (i > 0) total = combine(total, hn::Load(kF32, totals));
                           totals += kLanes;
                           hn::Store(total, kF32, out);
                         });
  }

  WritePixels<T>(args.output, args.pixels, channels, [&](int32_t x) {
    const int32_t first = x * args.stride - args.pad_before;
    const int32_t begin = first < 0 ? 0 : first;
    const int32_t columns = Least(first + args.size, args.input_pixels) - begin;
    const float* const window = args.scratch + begin * channels;
    return [=](ptrdiff_t c) {
      F32 total = hn::LoadU(kF32, window + c);
      DARTER_ROLLED
      for (int32_t i = 1; i < columns; ++i) {
        total = combine(total, hn::LoadU(kF32, window + i * channels + c));
      }
      if constexpr (!kMax) {
        const int32_t count = columns * args.row_count;
        const int32_t half = hwy::IsFloat<T>() ? 0 : count / 2;
        total = hn::Add(total, hn::CopySignToAbs(hn::Set(kF32, static_cast<float>(half)), total));
        total = Divide(total, hn::Set(kF32, static_cast<float>(count)));
      }
      total = AtMost(AtLeast(total, hn::Set(kF32, args.low)), hn::Set(kF32, args.high));
      if constexpr (hwy::IsFloat<T>()) {
        return total;
      } else {
        return hn::ConvertInRangeTo(kI32, total);
      }
    };
  });
}

// With a vector or more of channels, integers keep their width. The last vector overlaps.
template <typename T>
void MaxPoolIntegers(const PoolArgs& arguments) {
  constexpr hn::ScalableTag<T> kTag;
  constexpr auto kStep = static_cast<ptrdiff_t>(hn::MaxLanes(kTag));
  const PoolArgs args = arguments;
  const ptrdiff_t channels = args.channels;
  if (channels < kStep) return Pool<T, true>(args);
  const auto low = hn::Set(kTag, static_cast<T>(args.low));
  const auto high = hn::Set(kTag, static_cast<T>(args.high));
  for (int32_t x = 0; x < args.pixels; ++x) {
    const int32_t first = x * args.stride - args.pad_before;
    const ptrdiff_t begin = (first < 0 ? 0 : first) * channels;
    const ptrdiff_t end = Least(first + args.size, args.input_pixels) * channels;
    for (ptrdiff_t next = 0; next < channels; next += kStep) {
      const ptrdiff_t c = Least(next, channels - kStep);
      auto largest = low;
      for (int32_t y = 0; y < args.row_count; ++y) {
        const T* const row = reinterpret_cast<const T*>(args.rows[y]) + c;
        DARTER_ROLLED
        for (ptrdiff_t at = begin; at < end; at += channels) {
          largest = hn::Max(largest, hn::LoadU(kTag, row + at));
        }
      }
      hn::StoreU(hn::Min(largest, high), kTag,
                 reinterpret_cast<T*>(args.output) + x * channels + c);
    }
  }
}

void FindTaps(const TapArgs& arguments, const float* const* rows, std::byte* output) {
  const TapArgs args = arguments;
  WritePixels<float>(output, args.pixels, args.channels, [=](ptrdiff_t x) {
    return [=](ptrdiff_t c) {
      F32 largest = hn::Set(kF32, -__builtin_inff());
      F32 found = hn::Zero(kF32);
      F32 tap = hn::Zero(kF32);
      for (int32_t y = 0; y < args.height; ++y) {
        const float* pixel = rows[y] + x * args.width * args.channels + c;
        DARTER_ROLLED
        for (int32_t i = 0; i < args.width; ++i, pixel += args.channels) {
          const F32 value = hn::LoadU(kF32, pixel);
          found = hn::IfThenElse(hn::Gt(value, largest), tap, found);
          largest = AtLeast(largest, value);
          tap = hn::Add(tap, hn::Set(kF32, 1));
        }
      }
      return hn::Add(found, hn::Set(kF32, args.margin));
    };
  });
}

void Unpool(const TapArgs& arguments, const float* values, const float* taps, int32_t row,
            std::byte* output) {
  const TapArgs args = arguments;
  ptrdiff_t source = -args.channels;
  int32_t column = args.width - 1;
  WritePixels<float>(output, args.pixels * args.width, args.channels, [&](int32_t /*x*/) {
    if (++column == args.width) {
      column = 0;
      source += args.channels;
    }
    return [=, tap = hn::Set(kI32, row * args.width + column)](ptrdiff_t c) {
      const auto here = hn::Eq(hn::ConvertInRangeTo(kI32, hn::LoadU(kF32, taps + source + c)), tap);
      return hn::IfThenElseZero(hn::RebindMask(kF32, here), hn::LoadU(kF32, values + source + c));
    };
  });
}

template <typename T>
HWY_INLINE void BlendRows(const ResizeArgs& args, float one) {
  const F32 up = hn::Set(kF32, one - args.down);
  const F32 down = hn::Set(kF32, args.down);
  ForEachBlock<kLanes>(
      {reinterpret_cast<const T*>(args.top), reinterpret_cast<const T*>(args.bottom)},
      args.input_elements, args.scratch, [&](const T* const* in, float* out) {
        const F32 sum = hn::MulAdd(LoadAsFloats(in[0]), up, hn::Mul(LoadAsFloats(in[1]), down));
        // Those of int8 are whole numbers, below 2^24.
        hn::StoreU(hwy::IsFloat<T>() ? sum : hn::BitCast(kF32, hn::ConvertInRangeTo(kI32, sum)),
                   kF32, out);
      });
}

void ResizeFloat32(const ResizeArgs& args) {
  BlendRows<float>(args, 1);
  const float* const row = args.scratch;
  WritePixels<float>(
      args.output, args.pixels, args.channels, [row, columns = args.columns](int32_t x) {
        return [row, column = columns[x]](ptrdiff_t c) {
          return hn::MulAdd(
              hn::LoadU(kF32, row + column.left + c), hn::Set(kF32, 1 - column.weight),
              hn::Mul(hn::LoadU(kF32, row + column.right + c), hn::Set(kF32, column.weight)));
        };
      });
}

void ResizeInt8(const ResizeArgs& args) {
  constexpr int kBits = 10;
  BlendRows<int8_t>(args, 1 << kBits);
  const float* const row = args.scratch;
  WritePixels<int8_t>(
      args.output, args.pixels, args.channels, [row, columns = args.columns](int32_t x) {
        return [row, column = columns[x]](ptrdiff_t c) {
          const I32 left = LoadBytes(kI32, row + column.left + c);
          const I32 rise = hn::Sub(LoadBytes(kI32, row + column.right + c), left);
          const I32 sum = hn::MulAdd(rise, hn::Set(kI32, static_cast<int32_t>(column.weight)),
                                     hn::ShiftLeft<kBits>(left));
          const I32 half = hn::Add(hn::Set(kI32, 1 << (2 * kBits - 1)), hn::BroadcastSignBit(sum));
          return hn::ShiftRight<2 * kBits>(hn::Add(sum, half));
        };
      });
}

// Every rounding is the reference kernel's, so there is no fused multiply-add.
void ResizeUInt8(const ResizeArgs& args) {
  const auto weigh = [&](const std::byte* source, float weight, float* row) {
    ForEachBlock<kLanes>({reinterpret_cast<const uint8_t*>(source)}, args.input_elements, row,
                         [&](const uint8_t* const* in, float* out) {
                           hn::StoreU(hn::Mul(LoadAsFloats(in[0]), hn::Set(kF32, weight)), kF32,
                                      out);
                         });
    return row;
  };
  const float* const top = weigh(args.top, 1 - args.down, args.scratch);
  const float* const bottom = weigh(args.bottom, args.down, args.scratch + args.input_elements);
  WritePixels<uint8_t>(args.output, args.pixels, args.channels,
                       [=, columns = args.columns](int32_t x) {
                         return [=, column = columns[x]](ptrdiff_t c) {
                           const auto term = [c](const float* pixel, float weight) {
                             return hn::Mul(hn::LoadU(kF32, pixel + c), hn::Set(kF32, weight));
                           };
                           F32 sum = hn::Add(term(top + column.left, 1 - column.weight),
                                             term(bottom + column.left, 1 - column.weight));
                           sum = hn::Add(sum, term(top + column.right, column.weight));
                           sum = hn::Add(sum, term(bottom + column.right, column.weight));
                           return hn::ConvertInRangeTo(kI32, hn::Add(sum, hn::Set(kF32, 0.5F)));
                         };
                       });
}

// Pieces of at least kUnit bytes, as units of which the last overlaps.
template <size_t kUnit>
void CopyPieces(const std::byte* source, const Pieces& pieces, std::byte* target) {
  if constexpr (kUnit > 1) {
    if (pieces.bytes < kUnit) return CopyPieces<kUnit / 2>(source, pieces, target);
  }
  const auto [bytes, count, source_stride, target_stride] = pieces;
  const size_t last = bytes - kUnit;
  const auto for_each_piece = [&](const auto& copy_before_last) {
    for (size_t i = 0; i < count; ++i) {
      const std::byte* const from = source + static_cast<ptrdiff_t>(i) * source_stride;
      std::byte* const to = target + static_cast<ptrdiff_t>(i) * target_stride;
      copy_before_last(from, to);
      __builtin_memcpy(to + last, from + last, kUnit);
    }
  };
  if (kUnit < kVectorBytes || (last > 0 && last <= kUnit)) {
    for_each_piece([](const std::byte* from, std::byte* to) { __builtin_memcpy(to, from, kUnit); });
  } else {
    for_each_piece([&](const std::byte* from, std::byte* to) {
      DARTER_ROLLED
      for (size_t at = 0; at < last; at += kUnit) __builtin_memcpy(to + at, from + at, kUnit);
    });
  }
}

}  // namespace

constinit const SpatialKernels kSpatialKernels = {
    .max_pool = {Pool<float, true>, MaxPoolIntegers<int8_t>, MaxPoolIntegers<uint8_t>,
                 MaxPoolIntegers<int16_t>},
    .average_pool = {Pool<float, false>, Pool<int8_t, false>, Pool<uint8_t, false>,
                     Pool<int16_t, false>},
    .resize_bilinear = {ResizeFloat32, ResizeInt8, ResizeUInt8},
    .find_taps = FindTaps,
    .unpool = Unpool,
    .copy = CopyPieces<kVectorBytes>,
};

}  // namespace darter::cpu::DARTER_ISA
