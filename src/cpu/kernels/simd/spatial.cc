#include "cpu/kernels/spatial.h"

#include "cpu/kernels/simd/elements.h"

namespace darter::cpu::DARTER_ISA {
namespace {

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
        return hn::DemoteTo(kNarrow<T>, lanes(c));
      }
    };
    const ptrdiff_t whole =
        end - out >= channels + overrun ? channels : channels + overrun - kLanes;
    ptrdiff_t c = 0;
    DARTER_ROLLED
    for (; c < whole; c += kLanes) hn::StoreU(elements(c), kNarrow<T>, out + c);
    if (c >= channels) continue;
    T last[kLanes];
    hn::StoreU(elements(c), kNarrow<T>, last);
    CopyFromArray(last, (channels - c) * sizeof(T), out + c);
  }
}

// A maximum skips NaN, if it starts from a value that is not one.
template <bool kMax, typename Vector>
HWY_INLINE Vector Pooled(Vector total, Vector value) {
  if constexpr (!kMax) {
    return hn::Add(total, value);
  } else if constexpr (hwy::IsSame<Vector, F32>()) {
    return AtLeast(total, value);
  } else {
    return hn::Max(total, value);
  }
}

struct Columns {
  int32_t first;
  int32_t count;
};

HWY_INLINE Columns ColumnsUnder(const PoolArgs& args, int32_t x) {
  const int32_t left = x * args.stride - args.pad_before;
  const int32_t first = left < 0 ? 0 : left;
  return {first, Least(left + args.size, args.input_pixels) - first};
}

template <typename T, bool kMax>
void PoolInTwoSteps(const PoolArgs& arguments) {
  const PoolArgs args = arguments;
  const auto combine = [](F32 total, F32 value) { return Pooled<kMax>(total, value); };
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
    const auto [begin, columns] = ColumnsUnder(args, x);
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

// Reads each window where it is, in its own type. The last vector of channels overlaps.
template <bool kMax, typename Tag>
void PoolDirectly(Tag tag, const PoolArgs& arguments) {
  using T = hn::TFromD<Tag>;
  constexpr auto kStep = static_cast<ptrdiff_t>(hn::MaxLanes(Tag()));
  const PoolArgs args = arguments;
  const ptrdiff_t channels = args.channels;
  const auto low = hn::Set(tag, static_cast<T>(args.low));
  const auto high = hn::Set(tag, static_cast<T>(args.high));
  for (int32_t x = 0; x < args.pixels; ++x) {
    const auto [begin, columns] = ColumnsUnder(args, x);
    T* const output = reinterpret_cast<T*>(args.output) + x * channels;
    const auto pool = [&]<size_t kVectors>(hwy::SizeTag<kVectors>,
                                           ptrdiff_t c) DARTER_INLINE_LAMBDA {
      hn::Vec<Tag> totals[kVectors];
      for (auto& total : totals) total = kMax ? low : hn::Zero(tag);
      for (int32_t y = 0; y < args.row_count; ++y) {
        const T* pixel = reinterpret_cast<const T*>(args.rows[y]) + begin * channels + c;
        DARTER_ROLLED
        for (int32_t i = 0; i < columns; ++i, pixel += channels) {
          DARTER_UNROLL
          for (size_t v = 0; v < kVectors; ++v) {
            totals[v] = Pooled<kMax>(totals[v], hn::LoadU(tag, pixel + v * kStep));
          }
        }
      }
      DARTER_UNROLL
      for (size_t v = 0; v < kVectors; ++v) {
        auto total = totals[v];
        if constexpr (!kMax) {
          total = AtLeast(Divide(total, Floats(static_cast<float>(columns * args.row_count))), low);
        }
        if constexpr (hwy::IsFloat<T>()) {
          hn::StoreU(AtMost(total, high), tag, output + c + v * kStep);
        } else {
          hn::StoreU(hn::Min(total, high), tag, output + c + v * kStep);
        }
      }
    };
    ptrdiff_t c = 0;
    for (; c + 4 * kStep <= channels; c += 4 * kStep) pool(hwy::SizeTag<4>(), c);
    for (; c + 2 * kStep <= channels; c += 2 * kStep) pool(hwy::SizeTag<2>(), c);
    for (; c < channels; c += kStep) pool(hwy::SizeTag<1>(), Least(c, channels - kStep));
  }
}

// Two steps cost more for each element, but read it once however windows overlap.
template <bool kMax>
void PoolFloats(const PoolArgs& args) {
  const int64_t columns = int64_t{args.pixels} * Least(args.size, args.input_pixels);
  const bool overlap_little =
      columns * args.row_count <= 2 * (int64_t{args.input_pixels} * args.row_count + columns);
  // One running sum over a large window would lose more bits than two short ones.
  const bool accurate = kMax || int64_t{args.size} * args.row_count <= 16;
  if (args.channels >= kLanes && overlap_little && accurate) return PoolDirectly<kMax>(kF32, args);
  PoolInTwoSteps<float, kMax>(args);
}

template <typename T>
void MaxPoolIntegers(const PoolArgs& args) {
  const size_t bytes = args.channels * sizeof(T);
  if (bytes >= kVectorBytes) return PoolDirectly<true>(hn::ScalableTag<T>(), args);
  if (bytes >= 16) return PoolDirectly<true>(hn::Full128<T>(), args);
  PoolInTwoSteps<T, true>(args);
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

// scratch = blend(top, bottom), in 32-bit lanes.
template <typename T, typename Blend>
HWY_INLINE Wide<T>* BlendRows(const ResizeArgs& args, const Blend& blend) {
  MapLanes<2, T, Wide<T>>(
      {{args.top, args.bottom, nullptr}, args.scratch, args.input_elements, nullptr}, blend);
  return reinterpret_cast<Wide<T>*>(args.scratch);
}

void ResizeFloat32(const ResizeArgs& args) {
  const float* const row = BlendRows<float>(args, [down = args.down](F32 top, F32 bottom) {
    return hn::MulAdd(top, Floats(1 - down), hn::Mul(bottom, Floats(down)));
  });
  WritePixels<float>(
      args.output, args.pixels, args.channels, [row, columns = args.columns](int32_t x) {
        return [row, column = columns[x]](ptrdiff_t c) {
          return hn::MulAdd(
              hn::LoadU(kF32, row + column.left + c), hn::Set(kF32, 1 - column.weight),
              hn::Mul(hn::LoadU(kF32, row + column.right + c), hn::Set(kF32, column.weight)));
        };
      });
}

template <typename T>
void ResizeInFixedPoint(const ResizeArgs& args) {
  constexpr int kBits = 10;
  const I32 down = Ints(static_cast<int32_t>(args.down));
  const int32_t* const row = BlendRows<T>(args, [&](I32 top, I32 bottom) {
    return hn::MulAdd(hn::Sub(bottom, top), down, hn::ShiftLeft<kBits>(top));
  });
  WritePixels<T>(args.output, args.pixels, args.channels, [row, columns = args.columns](int32_t x) {
    return [row, column = columns[x]](ptrdiff_t c) {
      const I32 weight = Ints(static_cast<int32_t>(column.weight));
      const I32 left = LoadWide(row + column.left + c);
      const I32 rise = hn::Sub(LoadWide(row + column.right + c), left);
      if constexpr (sizeof(T) == 1) {
        return ShiftRightToNearest<2 * kBits>(hn::MulAdd(rise, weight, hn::ShiftLeft<kBits>(left)));
      } else {
        // The sum has 36 bits: coarse * 2^kBits + fine.
        const I32 coarse = hn::MulAdd(hn::ShiftRight<kBits>(rise), weight, left);
        const I32 fine = hn::Mul(hn::And(rise, Ints((1 << kBits) - 1)), weight);
        const I32 sign = hn::BroadcastSignBit(hn::Add(coarse, hn::ShiftRight<kBits>(fine)));
        return hn::ShiftRight<kBits>(hn::Add(hn::Add(coarse, Ints(1 << (kBits - 1))),
                                             hn::ShiftRight<kBits>(hn::Add(fine, sign))));
      }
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
    .max_pool = {.int8 = MaxPoolIntegers<int8_t>,
                 .uint8 = MaxPoolIntegers<uint8_t>,
                 .int16 = MaxPoolIntegers<int16_t>,
                 .float32 = PoolFloats<true>},
    .average_pool = {.int8 = PoolInTwoSteps<int8_t, false>,
                     .uint8 = PoolInTwoSteps<uint8_t, false>,
                     .int16 = PoolInTwoSteps<int16_t, false>,
                     .float32 = PoolFloats<false>},
    .resize_bilinear = {.int8 = ResizeInFixedPoint<int8_t>,
                        .uint8 = ResizeUInt8,
                        .int16 = ResizeInFixedPoint<int16_t>,
                        .float32 = ResizeFloat32},
    .find_taps = FindTaps,
    .unpool = Unpool,
    .copy = CopyPieces<kVectorBytes>,
};

}  // namespace darter::cpu::DARTER_ISA
