#include "cpu/kernels/reduce.h"

#include "cpu/kernels/simd/elements.h"

namespace darter::cpu::DARTER_ISA {
namespace {

struct Sum {
  template <typename T>
  using Total = Wide<T>;
  template <typename T>
  static constexpr T kIdentity = 0;
  static constexpr auto kCombine = kAdd;
  template <typename Vector>
  static HWY_INLINE auto Across(Vector lanes) {
    return hn::ReduceSum(hn::DFromV<Vector>(), lanes);
  }
};

struct Product {
  template <typename T>
  using Total = T;
  template <typename T>
  static constexpr T kIdentity = 1;
  static constexpr auto kCombine = [](F32 a, F32 b) DARTER_INLINE_LAMBDA { return hn::Mul(a, b); };
};

template <bool kLargest>
struct Extreme {
  template <typename T>
  using Total = T;
  template <typename T>
  static constexpr T kIdentity = [] {
    if constexpr (hwy::IsFloat<T>()) {
      return kLargest ? -kInfinity : kInfinity;
    } else {
      return kLargest ? hwy::LimitsMin<T>() : hwy::LimitsMax<T>();
    }
  }();
  static constexpr auto kCombine = [](auto a, auto b) DARTER_INLINE_LAMBDA {
    return kLargest ? Larger(a, b) : Smaller(a, b);
  };
  template <typename Vector>
  static HWY_INLINE auto Across(Vector lanes) {
    constexpr hn::DFromV<Vector> kTag;
    if constexpr (hwy::IsSame<Vector, F32>()) {
      if (!hn::AllFalse(kTag, hn::IsNaN(lanes))) return __builtin_nanf("");
    }
    return kLargest ? hn::ReduceMax(kTag, lanes) : hn::ReduceMin(kTag, lanes);
  }
};

template <typename Op, typename T>
using TotalOf = Op::template Total<T>;

// The totals of kStep adjacent columns.
template <typename Op, typename T>
class Totals {
 public:
  using Total = TotalOf<Op, T>;
  static constexpr hn::ScalableTag<Total> kTag{};
  static constexpr size_t kStep = hn::MaxLanes(kTag);
  using Run = RunOf<Total>;

  static HWY_INLINE Total Of(const Run& run, const T* elements) {
    const auto read = [&](size_t at) DARTER_INLINE_LAMBDA { return Load(elements + at); };
    return Op::Across(run.Fold(Identity(), read, Op::kCombine));
  }

  HWY_INLINE void Add(const T* row) { lanes_ = Op::kCombine(lanes_, Load(row)); }

  HWY_INLINE void Store(size_t /*rows*/, bool merges, Total* output) const {
    hn::StoreU(merges ? Op::kCombine(hn::LoadU(kTag, output), lanes_) : lanes_, kTag, output);
  }

 private:
  static HWY_INLINE auto Identity() { return hn::Set(kTag, Op::template kIdentity<Total>); }
  static HWY_INLINE auto Load(const T* elements) {
    if constexpr (hwy::IsSame<T, Total>()) {
      return hn::LoadU(kTag, elements);
    } else {
      return LoadWide(elements);
    }
  }

  hn::Vec<hn::ScalableTag<Total>> lanes_ = Identity();
};

constexpr size_t kMostInBand = 256;

// Bytes are summed as unsigned, two to a 16-bit lane, for up to kMostInBand rows. The upper ones
// are also summed alone, which tells the two apart.
template <typename T>
  requires(sizeof(T) == 1)
class Totals<Sum, T> {
 public:
  static constexpr size_t kStep = kVectorBytes;
  using Run = RunOf<uint8_t>;

  static HWY_INLINE int32_t Of(const Run& run, const T* elements) {
    const auto read = [&](size_t at) DARTER_INLINE_LAMBDA { return Load(elements + at); };
    const auto sums = run.Fold(hn::Zero(kU8), read, kAdd, [](U8 x) { return hn::SumsOf8(x); });
    return static_cast<int32_t>(Sum::Across(sums) - kOffset * run.length());
  }

  HWY_INLINE void Add(const T* row) {
    const auto pairs = hn::BitCast(kU16, Load(row));
    pairs_ = hn::Add(pairs_, pairs);
    uppers_ = hn::Add(uppers_, hn::ShiftRight<8>(pairs));
  }

  HWY_INLINE void Store(size_t rows, bool merges, int32_t* output) const {
    HWY_ALIGN uint16_t sums[kStep];
    hn::StoreInterleaved2(hn::Sub(pairs_, hn::ShiftLeft<8>(uppers_)), uppers_, kU16, sums);
    const I32 excess = Ints(static_cast<int32_t>(kOffset * rows));
    DARTER_UNROLL
    for (size_t at = 0; at < kStep; at += kLanes) {
      const I32 sum = hn::Sub(LoadWide(sums + at), excess);
      StoreNarrow(merges ? hn::Add(sum, LoadWide(output + at)) : sum, output + at);
    }
  }

 private:
  static constexpr hn::ScalableTag<uint16_t> kU16{};
  static constexpr uint8_t kOffset = hwy::IsSigned<T>() ? 0x80 : 0;

  static HWY_INLINE U8 Load(const T* bytes) {
    return hn::Xor(LoadBytes(kU8, bytes), hn::Set(kU8, kOffset));
  }

  hn::Vec<hn::ScalableTag<uint16_t>> pairs_ = hn::Zero(kU16);
  hn::Vec<hn::ScalableTag<uint16_t>> uppers_ = hn::Zero(kU16);
};

constexpr size_t kStripVectors = 4;

// Reduces columns that are whole strips, `band` rows at a time.
template <typename Op, size_t kVectors, typename T>
HWY_NOINLINE void ReduceStrips(const T* input, Reduction shape, size_t band,
                               TotalOf<Op, T>* output) {
  constexpr size_t kStep = Totals<Op, T>::kStep;
  for (size_t done = 0; done < shape.length; done += band) {
    const size_t rows = Least(band, shape.length - done);
    for (size_t at = 0; at < shape.columns; at += kVectors * kStep) {
      Totals<Op, T> totals[kVectors];
      const T* row = input + done * shape.inner + at;
      DARTER_ROLLED
      for (size_t i = 0; i < rows; ++i, row += shape.inner) {
        DARTER_UNROLL
        for (size_t v = 0; v < kVectors; ++v) totals[v].Add(row + v * kStep);
      }
      DARTER_UNROLL
      for (size_t v = 0; v < kVectors; ++v)
        totals[v].Store(rows, done > 0, output + at + v * kStep);
    }
  }
}

// The last vector overlaps the one before, if there is one.
template <typename Op, typename T>
HWY_NOINLINE void ReduceColumns(const T* input, Reduction shape, size_t band,
                                TotalOf<Op, T>* output) {
  constexpr size_t kStep = Totals<Op, T>::kStep;
  const auto [length, inner, columns] = shape;
  if (columns < kStep) {
    HWY_ALIGN TotalOf<Op, T> totals[kStep];
    ReduceStrips<Op, 1>(input, {length, inner, kStep}, band, totals);
    return CopyFromArray(totals, columns * sizeof(*output), output);
  }
  size_t done = 0;
  const auto take = [&]<size_t kVectors>(hwy::SizeTag<kVectors>) DARTER_INLINE_LAMBDA {
    const size_t count = (columns - done) / (kVectors * kStep) * (kVectors * kStep);
    if (count == 0) return;
    ReduceStrips<Op, kVectors>(input + done, {length, inner, count}, band, output + done);
    done += count;
  };
  take(hwy::SizeTag<kStripVectors>());
  take(hwy::SizeTag<2>());
  take(hwy::SizeTag<1>());
  if (done == columns) return;
  done = columns - kStep;
  take(hwy::SizeTag<1>());
}

// Rows so narrow that several fit a strip are first reduced side by side.
template <typename Op, typename T>
HWY_INLINE void ReduceNarrowColumns(const T* input, Reduction shape, size_t abreast,
                                    TotalOf<Op, T>* output) {
  const auto [length, inner, columns] = shape;
  const size_t width = abreast * inner;
  const size_t rest = length % abreast;
  HWY_ALIGN TotalOf<Op, T> partial[2 * kStripVectors * Totals<Op, T>::kStep];
  ReduceColumns<Op>(input, {length / abreast, width, width}, kMostInBand, partial);
  if (rest > 0) {
    ReduceColumns<Op>(input + (length - rest) * inner, {rest, inner, columns}, kMostInBand,
                      partial + width);
  }
  ReduceColumns<Op>(partial, {abreast + (rest > 0 ? 1 : 0), inner, columns}, kMostInBand, output);
}

template <typename Op, typename T>
void Reduce(const Reduction& reduction, const MapCall& call) {
  const Reduction shape = reduction;
  const auto* input = static_cast<const T*>(call.inputs[0]);
  auto* output = static_cast<TotalOf<Op, T>*>(call.output);
  const auto* const end = output + call.count * shape.inner;
  if (shape.inner == 1) {
    const typename Totals<Op, T>::Run run(shape.length);
    for (; output != end; ++output, input += shape.length) *output = Totals<Op, T>::Of(run, input);
    return;
  }
  // A CPU prefetches only a few rows that lie far apart.
  const size_t band = shape.inner * sizeof(T) > 1024 ? 32 / sizeof(T) : kMostInBand;
  const size_t abreast = kStripVectors * Totals<Op, T>::kStep / shape.inner;
  for (; output != end; output += shape.inner, input += shape.length * shape.inner) {
    if (abreast > 2 && shape.length >= 8 * abreast) {
      ReduceNarrowColumns<Op>(input, shape, abreast, output);
    } else {
      ReduceColumns<Op>(input, shape, band, output);
    }
  }
}

template <size_t kUnits>
HWY_INLINE void MultiplyRuns(const float* input, size_t length, float* output) {
  float products[kUnits];
  DARTER_UNROLL
  for (float& product : products) product = 1;
  for (size_t at = 0; at < length; ++at) {
    DARTER_UNROLL
    for (size_t i = 0; i < kUnits; ++i) products[i] *= input[i * length + at];
  }
  __builtin_memcpy(output, products, sizeof(products));
}

void Multiply(const Reduction& shape, const MapCall& call) {
  constexpr size_t kTogether = 8;
  for (size_t unit = 0; unit < call.count;) {
    const float* input =
        static_cast<const float*>(call.inputs[0]) + unit * shape.length * shape.inner;
    float* output = static_cast<float*>(call.output) + unit * shape.inner;
    if (shape.inner == 1 && unit + kTogether <= call.count) {
      MultiplyRuns<kTogether>(input, shape.length, output);
      unit += kTogether;
      continue;
    }
    shape.inner == 1 ? MultiplyRuns<1>(input, shape.length, output)
                     : ReduceColumns<Product>(input, shape, shape.length, output);
    ++unit;
  }
}

HWY_INLINE void StorePosition(const Search& search, const MapCall& call, size_t at,
                              int32_t position) {
  if (search.wide) {
    static_cast<int64_t*>(call.output)[at] = position;
  } else {
    static_cast<int32_t*>(call.output)[at] = position;
  }
}

// The largest value in each lane, and where it is. Candidates come last to first, and win ties.
struct Leaders {
  F32 values;
  I32 positions;

  HWY_INLINE void Offer(F32 candidates, I32 at) {
    const auto wins = hn::Ge(candidates, values);
    values = hn::IfThenElse(wins, candidates, values);
    positions = hn::IfThenElse(hn::RebindMask(kI32, wins), at, positions);
  }
};

template <typename T>
HWY_INLINE void SearchRuns(const Search search, const MapCall call) {
  const size_t length = search.reduction.length;
  const F32 sign = Floats(search.largest ? 0.0F : -0.0F);
  const size_t last = (length - 1) / kLanes * kLanes;
  const auto valid = hn::FirstN(kF32, length - last);
  const I32 nowhere = hn::Set(kI32, INT32_MAX);
  const auto* input = static_cast<const T*>(call.inputs[0]);
  for (size_t unit = 0; unit < call.count; ++unit, input += length) {
    const auto read = [&](size_t at) { return hn::Xor(LoadAsFloats(input + at), sign); };
    Leaders leaders = {Floats(-kInfinity), nowhere};
    I32 positions = hn::Iota(kI32, static_cast<int32_t>(last));
    leaders.Offer(hn::IfThenElse(valid, read(last), hn::NaN(kF32)), positions);
    for (size_t at = last; at > 0; at -= kLanes) {
      positions = hn::Sub(positions, hn::Set(kI32, kLanes));
      leaders.Offer(read(at - kLanes), positions);
    }
    const auto best =
        hn::RebindMask(kI32, hn::Eq(leaders.values, hn::MaxOfLanes(kF32, leaders.values)));
    const int32_t position = hn::ReduceMin(kI32, hn::IfThenElse(best, leaders.positions, nowhere));
    StorePosition(search, call, unit, position == INT32_MAX ? 0 : position);
  }
}

// For up to 256 bytes. A key is a byte above the complement of its position.
template <typename T>
HWY_INLINE void SearchShortRuns(const Search search, const MapCall call) {
  constexpr hn::CappedTag<int8_t, 32> kBytes;
  constexpr hn::Repartition<int16_t, decltype(kBytes)> kKeys;
  constexpr size_t kStep = hn::MaxLanes(kBytes);
  const size_t length = search.reduction.length;
  const size_t last = (length - 1) / kStep * kStep;
  const auto all = [&](size_t byte) { return hn::Set(kBytes, static_cast<int8_t>(byte)); };
  const auto flip = all((hwy::IsSigned<T>() ? 0 : 0x80) ^ (search.largest ? 0 : 0xFF));
  const auto ceiling = hn::IfThenElse(hn::FirstN(kBytes, length - last), all(0x7F), all(0x80));
  const auto first_ranks = hn::Not(hn::Iota(kBytes, 0));
  const auto last_ranks = hn::Sub(first_ranks, all(last));
  const auto best_keys = [&](auto ranks, auto bytes) {
    return hn::Max(hn::BitCast(kKeys, hn::InterleaveLower(kBytes, ranks, bytes)),
                   hn::BitCast(kKeys, hn::InterleaveUpper(kBytes, ranks, bytes)));
  };
  const auto* input = static_cast<const int8_t*>(call.inputs[0]);
  for (size_t unit = 0; unit < call.count; ++unit, input += length) {
    const auto read = [&](size_t at) { return hn::Xor(hn::LoadU(kBytes, input + at), flip); };
    auto keys = best_keys(last_ranks, hn::Min(read(last), ceiling));
    auto ranks = first_ranks;
    for (size_t at = 0; at < last; at += kStep, ranks = hn::Sub(ranks, all(kStep))) {
      keys = hn::Max(keys, best_keys(ranks, read(at)));
    }
    StorePosition(search, call, unit, ~hn::ReduceMax(kKeys, keys) & 0xFF);
  }
}

template <typename T>
HWY_INLINE void SearchColumns(const Search search, const MapCall call) {
  const auto [length, inner, columns] = search.reduction;
  const F32 sign = Floats(search.largest ? 0.0F : -0.0F);
  const auto* input = static_cast<const T*>(call.inputs[0]);
  for (size_t unit = 0; unit < call.count; ++unit, input += length * inner) {
    for (size_t column = 0; column < columns; column += kLanes) {
      Leaders leaders = {Floats(-kInfinity), hn::Zero(kI32)};
      I32 position = hn::Set(kI32, static_cast<int32_t>(length));
      for (size_t row = length; row-- > 0;) {
        position = hn::Sub(position, hn::Set(kI32, 1));
        leaders.Offer(hn::Xor(LoadAsFloats(input + row * inner + column), sign), position);
      }
      HWY_ALIGN int32_t positions[kLanes];
      hn::Store(leaders.positions, kI32, positions);
      for (size_t i = 0; i < Least<size_t>(columns - column, kLanes); ++i) {
        StorePosition(search, call, unit * inner + column + i, positions[i]);
      }
    }
  }
}

template <typename T>
void FindExtreme(const Search& search, const MapCall& call) {
  if (search.reduction.inner > 1) return SearchColumns<T>(search, call);
  if constexpr (sizeof(T) == 1) {
    if (search.reduction.length <= 256) return SearchShortRuns<T>(search, call);
  }
  SearchRuns<T>(search, call);
}

template <typename Op>
constexpr ByType<Map<Reduction>> kReduce = {.int8 = {Reduce<Op, int8_t>, PerVector(0.5)},
                                            .uint8 = {Reduce<Op, uint8_t>, PerVector(0.5)},
                                            .int16 = {Reduce<Op, int16_t>, PerVector(1)},
                                            .int32 = {Reduce<Op, int32_t>, PerVector(1)},
                                            .float32 = {Reduce<Op, float>, PerVector(1.5)}};

}  // namespace

constinit const ReduceKernels kReduceKernels = {
    .sum = kReduce<Sum>,
    .maximum = kReduce<Extreme<true>>,
    .minimum = kReduce<Extreme<false>>,
    .product = {Multiply, PerVector(4)},
    .find_extreme = {.int8 = {FindExtreme<int8_t>, PerVector(1.5)},
                     .uint8 = {FindExtreme<uint8_t>, PerVector(1.5)},
                     .int16 = {FindExtreme<int16_t>, PerVector(4)},
                     .float32 = {FindExtreme<float>, PerVector(4)}},
};

}  // namespace darter::cpu::DARTER_ISA
