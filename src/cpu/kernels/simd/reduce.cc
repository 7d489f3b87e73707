#include "cpu/kernels/reduce.h"

#include "cpu/kernels/simd/elements.h"

namespace darter::cpu::DARTER_ISA {
namespace {

struct Sum {
  template <typename T>
  static constexpr T kIdentity = 0;
  static constexpr auto kCombine = kAdd;
  template <typename Vector>
  static HWY_INLINE auto Across(Vector lanes) {
    return hn::ReduceSum(hn::DFromV<Vector>(), lanes);
  }
};

template <bool kLargest>
struct Extreme {
  template <typename T>
  static constexpr T kIdentity = [] {
    if constexpr (hwy::IsFloat<T>()) {
      return kLargest ? -kInfinity : kInfinity;
    } else {
      return kLargest ? INT32_MIN : INT32_MAX;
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

constexpr size_t kStripVectors = 4;
constexpr size_t kStrip = kStripVectors * kLanes;

// The totals of some vectors of adjacent columns.
template <typename Op, typename Total, size_t kVectors>
struct Strip {
  hn::Vec<hn::ScalableTag<Total>> totals[kVectors];

  template <typename T>
  HWY_INLINE Strip(const T* row, size_t rows, size_t stride) {
    for (auto& total : totals) total = hn::Set(kWide<T>, Op::template kIdentity<Total>);
    for (; rows > 0; --rows, row += stride) {
      DARTER_UNROLL
      for (size_t v = 0; v < kVectors; ++v) {
        totals[v] = Op::kCombine(totals[v], LoadWide(row + v * kLanes));
      }
    }
  }

  HWY_INLINE void Store(Total* output) const {
    DARTER_UNROLL
    for (size_t v = 0; v < kVectors; ++v) StoreNarrow(totals[v], output + v * kLanes);
  }
};

template <typename Op, typename T>
HWY_NOINLINE void ReduceColumns(const T* input, Reduction shape, Wide<T>* output) {
  size_t at = 0;
  for (; at + kStrip <= shape.columns; at += kStrip) {
    Strip<Op, Wide<T>, kStripVectors>(input + at, shape.length, shape.inner).Store(output + at);
  }
  for (; at < shape.columns; at += kLanes) {
    const Strip<Op, Wide<T>, 1> strip(input + at, shape.length, shape.inner);
    StoreFirst(strip.totals[0], shape.columns - at, output + at);
  }
}

// Rows so narrow that several fit a strip are first reduced side by side.
template <typename Op, typename T>
HWY_INLINE void ReduceNarrowColumns(const T* input, Reduction shape, size_t abreast,
                                    Wide<T>* output) {
  const size_t steps = shape.length / abreast;
  const size_t width = abreast * shape.inner;
  HWY_ALIGN Wide<T> partial[2 * kStrip];
  Strip<Op, Wide<T>, kStripVectors>(input, steps, width).Store(partial);
  ReduceColumns<Op>(input + steps * width,
                    {shape.length - steps * abreast, shape.inner, shape.columns}, partial + width);
  ReduceColumns<Op>(partial, {abreast + 1, shape.inner, shape.columns}, output);
}

template <typename Op, typename T>
void Reduce(const Reduction& reduction, const MapCall& call) {
  const Reduction shape = reduction;
  const auto* input = static_cast<const T*>(call.inputs[0]);
  auto* output = static_cast<Wide<T>*>(call.output);
  const auto* const end = output + call.count * shape.inner;
  if (shape.inner == 1) {
    const Run run(shape.length);
    const auto identity = hn::Set(kWide<T>, Op::template kIdentity<Wide<T>>);
    for (; output != end; ++output, input += shape.length) {
      const auto read = [&](size_t at) DARTER_INLINE_LAMBDA { return LoadWide(input + at); };
      *output = Op::Across(run.Fold(identity, read, Op::kCombine));
    }
    return;
  }
  const size_t abreast = kStrip / shape.inner;
  for (; output != end; output += shape.inner, input += shape.length * shape.inner) {
    if (abreast > 1 && shape.length >= 8 * abreast) {
      ReduceNarrowColumns<Op>(input, shape, abreast, output);
    } else {
      ReduceColumns<Op>(input, shape, output);
    }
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
constexpr ByType<Map<Reduction>> kReduce = {.int8 = {Reduce<Op, int8_t>, PerVector(1)},
                                            .uint8 = {Reduce<Op, uint8_t>, PerVector(1)},
                                            .int16 = {Reduce<Op, int16_t>, PerVector(1)},
                                            .int32 = {Reduce<Op, int32_t>, PerVector(1)},
                                            .float32 = {Reduce<Op, float>, PerVector(1.5)}};

}  // namespace

constinit const ReduceKernels kReduceKernels = {
    .sum = kReduce<Sum>,
    .maximum = kReduce<Extreme<true>>,
    .minimum = kReduce<Extreme<false>>,
    .find_extreme = {.int8 = {FindExtreme<int8_t>, PerVector(1.5)},
                     .uint8 = {FindExtreme<uint8_t>, PerVector(1.5)},
                     .int16 = {FindExtreme<int16_t>, PerVector(4)},
                     .float32 = {FindExtreme<float>, PerVector(4)}},
};

}  // namespace darter::cpu::DARTER_ISA
