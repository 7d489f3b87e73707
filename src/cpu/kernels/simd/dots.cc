#include "cpu/kernels/dots.h"

#include "cpu/kernels/simd/arithmetic.h"
#include "cpu/kernels/simd/halves.h"
#include "cpu/kernels/simd/tile.h"

namespace darter::cpu::DARTER_ISA {
namespace {

constexpr int kCacheLine = 64;

template <typename Vector>
HWY_INLINE auto AddBlocks(Vector vector) {
  if constexpr (sizeof(Vector) == 16) {
    return vector;
  } else {
    constexpr hn::Half<hn::DFromV<Vector>> kHalf;
    return AddBlocks(hn::Add(hn::LowerHalf(kHalf, vector), hn::UpperHalf(kHalf, vector)));
  }
}

// The sum of the lanes of each of four vectors.
template <typename Vector>
HWY_INLINE auto AddLanes(const Vector* four) {
  constexpr hn::DFromV<Vector> kTag;
  const auto fold = [&](auto d, Vector a, Vector b) {
    const auto first = hn::BitCast(d, a);
    const auto second = hn::BitCast(d, b);
    return hn::Add(hn::BitCast(kTag, hn::InterleaveLower(d, first, second)),
                   hn::BitCast(kTag, hn::InterleaveUpper(d, first, second)));
  };
  return AddBlocks(fold(hn::RepartitionToWide<hn::DFromV<Vector>>(), fold(kTag, four[0], four[1]),
                        fold(kTag, four[2], four[3])));
}

// A few rows, and a vector of partial sums for each.
template <typename Vector, int kRows>
struct Group {
  const std::byte* rows[kRows];
  Vector sums[kRows];
  // The rows are read side by side, which no hardware prefetcher follows. This goes through the
  // memory of the next ones in order.
  const std::byte* ahead;

  HWY_INLINE Group(const Rows& all, int32_t first) {
    const std::byte* row = all.first + first * all.stride;
    const auto start = [&](auto is_followed) __attribute__((always_inline)) {
      DARTER_UNROLL
      for (int i = 0; i < kRows; ++i) {
        rows[i] = row = Opaque(row);
        sums[i] = hn::Zero(hn::DFromV<Vector>());
        if (is_followed(i)) row += all.stride;
      }
    };
    if (first + kRows < all.count) [[likely]] {
      start([](int) { return true; });
    } else {
      start([&](int i) { return first + i + 1 < all.count; });
    }
    ahead = row;
  }

  template <int kBytesOfEach>
  HWY_INLINE void Prefetch() {
    DARTER_UNROLL
    for (int at = 0; at < kRows * kBytesOfEach; at += kCacheLine) __builtin_prefetch(ahead + at);
    ahead += ptrdiff_t{kRows} * kBytesOfEach;
  }

  HWY_INLINE void Store(int32_t rows_left, hn::TFromV<Vector>* output) const {
    constexpr hn::FixedTag<hn::TFromV<Vector>, 4> kFour;
    DARTER_UNROLL
    for (int i = 0; i < kRows; i += 4) {
      if (rows_left >= i + 4) {
        hn::StoreU(AddLanes(sums + i), kFour, output + i);
      } else if (rows_left > i) {
        hn::StoreN(AddLanes(sums + i), kFour, output + i, rows_left - i);
      }
    }
  }
};

// Each of these is one load of the vector, which it multiplies by loads of rows.

struct FloatFactor {
  using Vector = F32;
  using Element = float;
  using Weight = float;

  F32 factor;

  static HWY_INLINE F32 Load(const std::byte* weights) { return LoadBytes(kF32, weights); }
  HWY_INLINE F32 MulAdd(F32 weights, F32 sum) const { return hn::MulAdd(factor, weights, sum); }
};

struct HalfFactor : FloatFactor {
  using Weight = uint16_t;

  static HWY_INLINE F32 Load(const std::byte* weights) {
    return LoadHalves(reinterpret_cast<const uint16_t*>(weights));
  }
};

constexpr int32_t kByteOffset = kHasQuads && !kQuadsAreSigned ? 128 : 0;

struct ByteFactor {
  using Vector = I32;
  using Element = int8_t;
  using Weight = int8_t;

  I32 factor;

  static HWY_INLINE I32 Load(const std::byte* weights) { return LoadBytes(kI32, weights); }
  HWY_INLINE I32 MulAdd(I32 weights, I32 sum) const {
    if constexpr (kHasQuads) {
      const I32 flip = hn::BitCast(kI32, hn::Set(kU8, kByteOffset));
      return Quads::MulAdd(hn::Xor(factor, flip), weights, sum);
    } else {
      return hn::SumOfMulQuadAccumulate(kI32, hn::BitCast(kI8, factor), hn::BitCast(kI8, weights),
                                        sum);
    }
  }
};

// Adds pairs of products of unsigned and signed bytes.
HWY_INLINE I16 MulPairs(I32 unsigned_bytes, I8 signed_bytes) {
  return hn::SatWidenMulPairwiseAdd(kI16, hn::BitCast(kU8, unsigned_bytes), signed_bytes);
}
HWY_INLINE I32 AddPairs(I16 pairs, I32 sum) {
  return hn::Add(sum, hn::WidenMulPairwiseAdd(kI32, pairs, hn::Set(kI16, 1)));
}

// With the factor's sign moved to the weight, two products fit in 16 bits.
struct MagnitudeFactor : ByteFactor {
  HWY_INLINE I32 MulAdd(I32 weights, I32 sum) const {
    const I8 bytes = hn::BitCast(kI8, factor);
    return AddPairs(MulPairs(hn::BitCast(kI32, hn::Abs(bytes)),
                             hn::IfNegativeThenNegOrUndefIfZero(bytes, hn::BitCast(kI8, weights))),
                    sum);
  }
};
constexpr bool kMagnitudesPay = HWY_ARCH_X86 && kVectorBytes >= 32 && !kHasQuads;

template <typename Factor>
void Dots(const Rows& rows, const void* vector, void* sums) {
  using Vector = Factor::Vector;
  using Element = Factor::Element;
  constexpr hn::DFromV<Vector> kTag;
  constexpr hn::ScalableTag<Element> kElements;
  constexpr ptrdiff_t kStep = kVectorBytes / sizeof(Element);
  constexpr ptrdiff_t kWeightBytes = sizeof(typename Factor::Weight);
  constexpr int kRows = 8;
  const Rows all = rows;
  const auto* const elements = static_cast<const Element*>(vector);
  const ptrdiff_t whole = all.length / kStep * kStep;

  // The last load overlaps the one before, and what they share is masked.
  const ptrdiff_t last = all.length - kStep;
  const auto fresh = hn::Not(hn::FirstN(kElements, whole - last));
  const Vector mask = hn::BitCast(kTag, hn::VecFromMask(kElements, fresh));
  Factor last_factor{};
  if (last >= 0) {
    last_factor.factor = hn::And(mask, LoadBytes(kTag, elements + last));
  } else {
    HWY_ALIGN Element padded[2 * kStep] = {};
    CopyShort<kVectorBytes>(elements, all.length * sizeof(Element), padded + kStep);
    last_factor.factor = LoadBytes(kTag, padded + all.length);
  }

  for (int32_t first = 0; first < all.count; first += kRows) {
    Group<Vector, kRows> group(all, first);
    DARTER_ROLLED
    for (ptrdiff_t at = 0; at < whole; at = Opaque(at + kStep)) {
      group.template Prefetch<kStep * kWeightBytes>();
      Factor factor{};
      factor.factor = LoadBytes(kTag, elements + at);
      DARTER_UNROLL
      for (int i = 0; i < kRows; ++i) {
        const Vector weights = Factor::Load(group.rows[i] + at * kWeightBytes);
        group.sums[i] = InOrder(factor.MulAdd(weights, group.sums[i]));
      }
    }
    if (whole < all.length) {
      DARTER_UNROLL
      for (int i = 0; i < kRows; ++i) {
        Vector weights = Factor::Load(group.rows[i] + last * kWeightBytes);
        // A masked factor is not enough if a weight is infinite, or if bytes have an offset.
        if constexpr (hwy::IsFloat<Element>() || kByteOffset != 0) weights = hn::And(mask, weights);
        group.sums[i] = InOrder(last_factor.MulAdd(weights, group.sums[i]));
      }
    }
    group.Store(all.count - first, static_cast<hn::TFromV<Vector>*>(sums) + first);
  }
}

void Windows(const Rows& windows, const WindowRow* rows, int32_t count, float* sums) {
  constexpr int kRows = 8;
  const Rows all = windows;
  const ptrdiff_t whole = all.length / kLanes * kLanes;
  const ptrdiff_t last = all.length - kLanes;
  const F32 mask = hn::VecFromMask(kF32, hn::Not(hn::FirstN(kF32, whole - last)));
  for (int32_t next = 0; next < all.count; next += kRows) {
    const int32_t first = Least(next, all.count - kRows);
    F32 totals[kRows];
    for (F32& total : totals) total = hn::Zero(kF32);
    for (const WindowRow* row = rows; row < rows + count; ++row) {
      const std::byte* starts[kRows] = {row->pixels + first * all.stride};
      DARTER_UNROLL
      for (int i = 1; i < kRows; ++i) starts[i] = Opaque(starts[i - 1] + all.stride);
      const auto add = [&](ptrdiff_t at, const auto& keep) {
        const F32 weights = keep(hn::LoadU(kF32, row->weights + at));
        DARTER_UNROLL
        for (int i = 0; i < kRows; ++i) {
          totals[i] =
              InOrder(hn::MulAdd(keep(LoadBytes(kF32, starts[i] + 4 * at)), weights, totals[i]));
        }
      };
      DARTER_ROLLED
      for (ptrdiff_t at = 0; at < whole; at = Opaque(at + kLanes)) add(at, [](F32 x) { return x; });
      if (whole < all.length) add(last, [&](F32 x) { return hn::And(x, mask); });
    }
    constexpr hn::FixedTag<float, 4> kFour;
    hn::StoreU(AddLanes(totals), kFour, sums + first);
    hn::StoreU(AddLanes(totals + 4), kFour, sums + first + 4);
  }
}

// The part of a vector that meets one load of int4. Each lane has eight consecutive elements.
struct NibbleFactor {
  static constexpr ptrdiff_t kElements = ptrdiff_t{2} * kVectorBytes;

  I8 even;
  I8 odd;
  I32 excess;  // Weights are multiplied as unsigned, and so 8 too large. This takes that back.

  static HWY_INLINE NibbleFactor Load(const int8_t* vector) {
    NibbleFactor factor{hn::Zero(kI8), hn::Zero(kI8), hn::Zero(kI32)};
    hn::LoadInterleaved2(kI8, vector, factor.even, factor.odd);
    factor.excess = hn::Neg(factor.Multiply(hn::Zero(kI32)));
    return factor;
  }
  HWY_INLINE I32 Multiply(I32 packed) const {
    const I32 raised = hn::Xor(packed, hn::BitCast(kI32, hn::Set(kU8, 0x88)));
    const I32 nibble = hn::BitCast(kI32, hn::Set(kU8, 0x0F));
    const I32 low = hn::And(raised, nibble);
    const I32 high = hn::And(hn::ShiftRight<4>(raised), nibble);
    if constexpr (kHasQuads) {
      return Quads::MulAdd(high, hn::BitCast(kI32, odd),
                           Quads::MulAdd(low, hn::BitCast(kI32, even), excess));
    } else {
      return AddPairs(hn::Add(MulPairs(low, even), MulPairs(high, odd)), excess);
    }
  }
};

// The same for one load of int8, with four elements in each lane.
struct WidenedFactor {
  static constexpr ptrdiff_t kElements = kVectorBytes;

  I16 even;
  I16 odd;

  static HWY_INLINE WidenedFactor Of(I16 bytes) {
    return {hn::ShiftRight<8>(hn::ShiftLeft<8>(bytes)), hn::ShiftRight<8>(bytes)};
  }
  static HWY_INLINE WidenedFactor Load(const int8_t* vector) { return Of(LoadBytes(kI16, vector)); }
  HWY_INLINE I32 Multiply(I32 packed) const {
    const WidenedFactor weights = Of(hn::BitCast(kI16, packed));
    return hn::Add(hn::WidenMulPairwiseAdd(kI32, even, weights.even),
                   hn::WidenMulPairwiseAdd(kI32, odd, weights.odd));
  }
};

template <typename Factor>
void Spread(const int8_t* vector, size_t length, void* spread) {
  auto* factor = static_cast<Factor*>(spread);
  for (size_t at = 0; at < length; at += Factor::kElements) {
    HWY_ALIGN int8_t padded[Factor::kElements] = {};
    const bool whole = at + Factor::kElements <= length;
    if (!whole) CopyShort<sizeof(padded)>(vector + at, length - at, padded);
    *factor++ = Factor::Load(whole ? vector + at : padded);
  }
}

// `add(products, sum, row, first element, lanes that count)` gives a row's next partial sums.
template <typename Factor, typename Vector, typename Add>
HWY_INLINE void SpreadDots(const Rows all, const void* spread, void* sums, const Add& add) {
  constexpr int kRows = 4;
  constexpr ptrdiff_t kPerByte = Factor::kElements / kVectorBytes;
  const ptrdiff_t bytes = all.length / kPerByte;
  for (int32_t first = 0; first < all.count; first += kRows) {
    Group<Vector, kRows> group(all, first);
    const auto* factor = static_cast<const Factor*>(spread);
    const auto step = [&](ptrdiff_t at, size_t lanes) __attribute__((always_inline)) {
      DARTER_UNROLL
      for (int i = 0; i < kRows; ++i) {
        const auto* words = reinterpret_cast<const int32_t*>(group.rows[i] + at);
        const I32 packed = lanes == kLanes ? LoadBytes(kI32, words) : hn::LoadN(kI32, words, lanes);
        group.sums[i] = InOrder(add(factor->Multiply(packed), group.sums[i],
                                    Least(first + i, all.count - 1), kPerByte * at, lanes));
      }
    };
    ptrdiff_t at = 0;
    DARTER_ROLLED
    for (; at + kVectorBytes <= bytes; at += kVectorBytes, ++factor) {
      group.template Prefetch<kVectorBytes>();
      step(at, kLanes);
    }
    if (at < bytes) step(at, (bytes - at) / 4 % kLanes);
    group.Store(all.count - first, static_cast<hn::TFromV<Vector>*>(sums) + first);
  }
}

void Nibbles(const Rows& rows, const void* spread, void* sums) {
  SpreadDots<NibbleFactor, I32>(
      rows, spread, sums,
      [](I32 products, I32 sum, ptrdiff_t, ptrdiff_t, size_t) { return hn::Add(sum, products); });
}

template <typename Factor>
void Scaled(const Rows& rows, const BlockScales& scales, const void* spread, float* sums) {
  const auto [all, bits] = scales;
  const ptrdiff_t per_row = rows.length >> bits;
  constexpr int kLaneBits = __builtin_ctz(Factor::kElements / kLanes);
  const auto blocks =
      hn::IndicesFromVec(kF32, hn::ShiftRightSame(hn::Iota(kI32, 0), bits - kLaneBits));
  SpreadDots<Factor, F32>(
      rows, spread, sums, [&](I32 products, F32 sum, ptrdiff_t row, ptrdiff_t at, size_t lanes) {
        F32 scale =
            hn::TableLookupLanes(hn::LoadU(kF32, all + row * per_row + (at >> bits)), blocks);
        if (lanes < kLanes) scale = hn::IfThenElseZero(hn::FirstN(kF32, lanes), scale);
        return hn::MulAdd(hn::ConvertTo(kF32, products), scale, sum);
      });
}

// Takes the columns from `column` on, in the widest strips that fit.
template <int kVectors>
HWY_INLINE void WeighStrips(const Rows rows, ptrdiff_t column, const float* weights, float* total) {
  constexpr ptrdiff_t kWidth = kVectors > 0 ? kVectors * kLanes : 1;
  constexpr int kSums = kVectors > 0 ? kVectors : 1;
  for (; column + kWidth <= rows.length; column += ptrdiff_t{kSums} * kLanes) {
    const size_t lanes = kVectors > 0 ? kLanes : rows.length - column;
    F32 sums[kSums];
    for (F32& sum : sums) sum = hn::Zero(kF32);
    for (int32_t i = 0; i < rows.count; ++i) {
      const auto* row = reinterpret_cast<const float*>(rows.first + i * rows.stride) + column;
      DARTER_UNROLL
      for (int v = 0; v < kSums; ++v) {
        const F32 values =
            kVectors > 0 ? hn::LoadU(kF32, row + v * kLanes) : hn::LoadN(kF32, row, lanes);
        sums[v] = hn::MulAdd(values, hn::Set(kF32, weights[i]), sums[v]);
      }
    }
    DARTER_UNROLL
    for (int v = 0; v < kSums; ++v) hn::StoreN(sums[v], kF32, total + column + v * kLanes, lanes);
  }
  if constexpr (kVectors > 0) WeighStrips<kVectors / 2>(rows, column, weights, total);
}

void WeighRows(const Rows& rows, const float* weights, float* total) {
  WeighStrips<8>(rows, 0, weights, total);
}

// The first `count` elements as the type of the sums that values of type Like have.
template <typename Like, typename T>
HWY_INLINE auto LoadTerms(const T* elements, size_t count = kLanes) {
  constexpr hn::Rebind<T, hn::ScalableTag<float>> kTag;
  const auto stored =
      count >= kLanes ? hn::LoadU(kTag, elements) : hn::LoadN(kTag, elements, count);
  if constexpr (hwy::IsFloat<T>()) {
    return stored;
  } else if constexpr (hwy::IsFloat<Like>()) {
    return hn::ConvertTo(kF32, hn::PromoteTo(kI32, stored));
  } else {
    return hn::PromoteTo(kI32, stored);
  }
}

HWY_INLINE F32 AddProduct(F32 value, int32_t /*zero_point*/, F32 weight, F32 sum) {
  return hn::MulAdd(value, weight, sum);
}
HWY_INLINE I32 AddProduct(I32 value, int32_t zero_point, I32 weight, I32 sum) {
  return hn::MulAdd(hn::Sub(value, hn::Set(kI32, zero_point)), weight, sum);
}

// Strips of vectors, of which the last ones overlap.
template <typename T>
void WeighChannels(const ChannelTap* taps, int32_t count, int32_t channels, int32_t zero_point,
                   void* sums) {
  using Vector = decltype(LoadTerms<T, T>(nullptr));
  constexpr int kStrip = 4;
  for (ptrdiff_t first = 0; first < channels; first += ptrdiff_t{kStrip} * kLanes) {
    Vector totals[kStrip];
    ptrdiff_t at[kStrip];
    DARTER_UNROLL
    for (int v = 0; v < kStrip; ++v) {
      totals[v] = hn::Zero(hn::DFromV<Vector>());
      at[v] = Least<ptrdiff_t>(first + v * kLanes, channels - kLanes);
    }
    for (const ChannelTap* tap = taps; tap < taps + count; ++tap) {
      DARTER_UNROLL
      for (int v = 0; v < kStrip; ++v) {
        totals[v] =
            AddProduct(LoadTerms<T>(reinterpret_cast<const T*>(tap->values) + at[v]), zero_point,
                       LoadTerms<T>(reinterpret_cast<const T*>(tap->weights) + at[v]), totals[v]);
      }
    }
    DARTER_UNROLL
    for (int v = 0; v < kStrip; ++v) {
      hn::StoreU(totals[v], hn::DFromV<Vector>(), static_cast<hn::TFromV<Vector>*>(sums) + at[v]);
    }
  }
}

template <typename T, typename Weight>
void PairedDots(const void* state, int32_t zero_point, const void* weights, size_t length,
                size_t count, void* sums) {
  using Vector = decltype(LoadTerms<T, T>(nullptr));
  constexpr hn::FixedTag<hn::TFromV<Vector>, 4> kFour;
  for (size_t first = 0; first < count; first += 4) {
    Vector totals[4];
    for (Vector& total : totals) total = hn::Zero(hn::DFromV<Vector>());
    for (size_t at = 0; at < length; at += kLanes) {
      DARTER_UNROLL
      for (size_t i = 0; i < 4; ++i) {
        const size_t offset = Least(first + i, count - 1) * length + at;
        totals[i] = AddProduct(
            LoadTerms<T>(static_cast<const T*>(state) + offset, length - at), zero_point,
            LoadTerms<T>(static_cast<const Weight*>(weights) + offset, length - at), totals[i]);
      }
    }
    auto* const output = static_cast<hn::TFromV<Vector>*>(sums) + first;
    if (first + 4 > count) return hn::StoreN(AddLanes(totals), kFour, output, count - first);
    hn::StoreU(AddLanes(totals), kFour, output);
  }
}

// Whole tiles from `at` on, and then single vectors.
template <typename Vector, int kVectors>
HWY_INLINE void FinishTiles(const FinishArgs& args, int32_t at) {
  constexpr hn::DFromV<Vector> kTag;
  auto* const sums = static_cast<hn::TFromV<Vector>*>(args.sums);
  const Epilogue epilogue = args.epilogue;
  const int32_t count = args.count;
  for (; at + (kVectors > 1 ? kVectors * kLanes : 1) <= count; at += kVectors * kLanes) {
    const int32_t* const fields = args.fields + at / kLanes * kFieldWords<Vector>;
    Tile<Vector, 1, kVectors> tile;
    tile.StartWithBias(fields);
    tile.Apply([&](Vector bias, int, int v) {
      return hn::Add(bias, hn::Load(kTag, sums + at + v * kLanes));
    });
    if constexpr (hwy::IsSame<Vector, F32>()) {
      if (args.residual != nullptr) {
        tile.Apply([&](F32 sum, int, int v) {
          const float* const terms = args.residual + at + v * kLanes;
          return hn::Add(
              sum, kVectors > 1 ? hn::LoadU(kF32, terms) : hn::LoadN(kF32, terms, count - at));
        });
      }
    }
    tile.Finish(epilogue, fields,
                {args.output + at * epilogue.output_bytes, 0, count - at, {args.sample, 0}});
  }
  if constexpr (kVectors > 1) FinishTiles<Vector, 1>(args, at);
}

template <typename Vector>
void Finish(const FinishArgs& args) {
  FinishTiles<Vector, 4>(args, 0);
}

}  // namespace

constinit const DotKernels kDotKernels = {
    .lanes = kLanes,
    .floats = Dots<FloatFactor>,
    .halves = Dots<HalfFactor>,
    .byte_offset = kByteOffset,
    .bytes = Dots<ByteFactor>,
    .symmetric_bytes = Dots<hwy::If<kMagnitudesPay, MagnitudeFactor, ByteFactor>>,
    .for_nibbles = {Spread<NibbleFactor>, Scaled<NibbleFactor>},
    .for_bytes = {Spread<WidenedFactor>, Scaled<WidenedFactor>},
    .nibbles = Nibbles,
    .weigh_floats = WeighChannels<float>,
    .weigh_bytes = WeighChannels<int8_t>,
    .paired = {.int8 = {.int8 = PairedDots<int8_t, int8_t>},
               .int16 = {.int16 = PairedDots<int16_t, int16_t>},
               .float32 = {.int8 = PairedDots<float, int8_t>,
                           .uint8 = PairedDots<float, int8_t>,
                           .float32 = PairedDots<float, float>}},
    .windows = Windows,
    .weigh_rows = WeighRows,
    .finish_floats = Finish<F32>,
    .finish_integers = Finish<I32>,
};

}  // namespace darter::cpu::DARTER_ISA
