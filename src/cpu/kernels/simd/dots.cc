#include "cpu/kernels/dots.h"

#include "cpu/kernels/simd/arithmetic.h"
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
    DARTER_UNROLL
    for (int i = 0; i < kRows; ++i) {
      rows[i] = Opaque(row);
      sums[i] = hn::Zero(hn::DFromV<Vector>());
      if (first + i + 1 < all.count) row += all.stride;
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
    constexpr hn::Rebind<uint16_t, hn::ScalableTag<float>> kBits;
    constexpr hn::Rebind<hwy::float16_t, hn::ScalableTag<float>> kF16;
    return hn::PromoteTo(
        kF32, hn::BitCast(kF16, hn::LoadU(kBits, reinterpret_cast<const uint16_t*>(weights))));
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
    HWY_ALIGN Element padded[kStep] = {};
    CopyShort(elements, all.length * sizeof(Element), padded - last);
    last_factor.factor = LoadBytes(kTag, padded);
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
        const Vector weights = hn::And(mask, Factor::Load(group.rows[i] + last * kWeightBytes));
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

void Spread(const int8_t* vector, size_t length, void* spread) {
  auto* factor = static_cast<NibbleFactor*>(spread);
  for (size_t at = 0; at < length; at += NibbleFactor::kElements, ++factor) {
    HWY_ALIGN int8_t padded[NibbleFactor::kElements] = {};
    const bool whole = at + NibbleFactor::kElements <= length;
    if (!whole) CopyShort(vector + at, length - at, padded);
    hn::LoadInterleaved2(kI8, whole ? vector + at : padded, factor->even, factor->odd);
    factor->excess = hn::Zero(kI32);
    factor->excess = hn::Neg(factor->Multiply(hn::Zero(kI32)));
  }
}

// `add(products, sum, row, first element, lanes that count)` gives a row's next partial sums.
template <typename Vector, typename Add>
HWY_INLINE void NibbleDots(const Rows all, const void* spread, void* sums, const Add& add) {
  constexpr int kRows = 4;
  const ptrdiff_t bytes = all.length / 2;
  for (int32_t first = 0; first < all.count; first += kRows) {
    Group<Vector, kRows> group(all, first);
    const auto* factor = static_cast<const NibbleFactor*>(spread);
    const auto step = [&](ptrdiff_t at, size_t lanes) __attribute__((always_inline)) {
      DARTER_UNROLL
      for (int i = 0; i < kRows; ++i) {
        const auto* words = reinterpret_cast<const int32_t*>(group.rows[i] + at);
        const I32 packed = lanes == kLanes ? LoadBytes(kI32, words) : hn::LoadN(kI32, words, lanes);
        group.sums[i] = InOrder(add(factor->Multiply(packed), group.sums[i],
                                    Least(first + i, all.count - 1), 2 * at, lanes));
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
  NibbleDots<I32>(rows, spread, sums, [](I32 products, I32 sum, ptrdiff_t, ptrdiff_t, size_t) {
    return hn::Add(sum, products);
  });
}

void ScaledNibbles(const Rows& rows, const BlockScales& scales, const void* spread, float* sums) {
  const auto [all, bits] = scales;
  const ptrdiff_t per_row = rows.length >> bits;
  const auto blocks = hn::IndicesFromVec(kF32, hn::ShiftRightSame(hn::Iota(kI32, 0), bits - 3));
  NibbleDots<F32>(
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

template <typename Vector>
void Finish(const FinishArgs& args) {
  using OneVector = Tile<Vector, 1, 1>;
  constexpr hn::DFromV<Vector> kTag;
  auto* const sums = static_cast<hn::TFromV<Vector>*>(args.sums);
  const Epilogue epilogue = args.epilogue;
  const bool together = epilogue.kind >= Epilogue::Kind::kRescaleAny;
  const int32_t* fields = args.fields;
  for (int32_t at = 0; at < args.count; at += kLanes, fields += kFieldWords<Vector>) {
    OneVector tile;
    tile.StartWithBias(fields);
    Vector& sum = tile.sums[0][0];
    sum = hn::Add(sum, hn::Load(kTag, sums + at));
    if constexpr (OneVector::kFloat) {
      if (args.residual != nullptr) {
        sum = hn::Add(sum, hn::LoadN(kF32, args.residual + at, args.count - at));
      }
    } else if (together) {
      hn::Store(sum, kTag, sums + at);
      continue;
    }
    tile.Finish(epilogue, fields, {args.output + at * epilogue.output_bytes, 0, args.count - at});
  }
  if (!together) return;
  FinishAnySums(static_cast<const int32_t*>(args.sums), 1, (args.count + kLanes - 1) / kLanes,
                epilogue, args.fields, {args.output, 0, args.count, {args.sample, 0}});
}

}  // namespace

constinit const DotKernels kDotKernels = {
    .lanes = kLanes,
    .floats = Dots<FloatFactor>,
    .halves = Dots<HalfFactor>,
    .byte_offset = kByteOffset,
    .bytes = Dots<ByteFactor>,
    .symmetric_bytes = Dots<hwy::If<kMagnitudesPay, MagnitudeFactor, ByteFactor>>,
    .spread = Spread,
    .nibbles = Nibbles,
    .scaled_nibbles = ScaledNibbles,
    .windows = Windows,
    .weigh_rows = WeighRows,
    .finish_floats = Finish<F32>,
    .finish_integers = Finish<I32>,
};

}  // namespace darter::cpu::DARTER_ISA
