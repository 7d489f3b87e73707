#include "cpu/kernels/integer_softmax.h"

#include "cpu/kernels/simd/elements.h"
#include "cpu/kernels/simd/fixed_math.h"
#include "cpu/kernels/simd/rescale.h"

namespace darter::cpu::DARTER_ISA {
namespace {

constexpr size_t kGroupElements = IntegerSoftmaxKernels::kGroupElements;
constexpr int kDroppedBits = 31 - ops::SoftmaxParams::kTotalFractionBits;

HWY_INLINE I32 Summand(I32 exp) { return HalveUpward(hn::ShiftRight<kDroppedBits - 1>(exp)); }

// The sum of the summands of a unit's exponentials, in pieces whose sums fit 32 bits.
template <typename Summand>
HWY_INLINE int64_t TotalOf(const int32_t* exps, size_t length, size_t piece,
                           const Summand& summand) {
  int64_t total = 0;
  for (size_t first = 0; first < length; first += piece) {
    const auto read = [&](size_t at) { return summand(LoadWide(exps + first + at)); };
    total += hn::ReduceSum(kI32, Run(Least(piece, length - first)).Fold(Ints(0), read, kAdd));
  }
  return total;
}

// What the outputs of a unit need of its total, which has `width` bits.
struct Divisor {
  I32 value;
  I32 width;
};

// The last steps of SOFTMAX. Totals are shifted up until their top bit is set.
class Shares {
 public:
  HWY_INLINE explicit Shares(const ByteSoftmax& softmax)
      : zero_point_(Ints(softmax.params->zero_point)),
        shift_(Ints(kDroppedBits + 6 - softmax.step_bits)) {}

  static HWY_INLINE I32 OfTotals(I32 totals, I32 /*widths*/) { return Reciprocals(totals); }

  HWY_INLINE I32 operator()(const Divisor& divisor, I32 /*distance*/, I32 exp) const {
    const I32 all_but_one = hn::Clamp(hn::Add(divisor.width, shift_), Ints(0), Ints(31));
    return hn::Add(HalveUpward(hn::Shr(MulQ31(exp, divisor.value), all_but_one)), zero_point_);
  }

 private:
  I32 zero_point_;
  I32 shift_;  // That of ops::SoftmaxParams::Store, less the width and the last halving.
};

// Those of LOG_SOFTMAX, whose output for zero is kHighest.
template <int32_t kHighest>
class Logs {
 public:
  HWY_INLINE explicit Logs(const ByteLogSoftmax& softmax)
      : to_exponent_(softmax.params->exponents.multiplier),
        reach_(Ints(softmax.params->exponents.reach)) {}

  static HWY_INLINE I32 OfTotals(I32 totals, I32 widths) {
    return LogsOfAtLeastOne(totals, widths);
  }

  HWY_INLINE I32 operator()(const Divisor& divisor, I32 distance, I32 /*exp*/) const {
    constexpr int kBits = ops::SoftmaxExponents::kFractionBits - ops::ByteLogSoftmax::kFractionBits;
    const I32 log = hn::SaturatedSub(to_exponent_(hn::Neg(distance)), divisor.value);
    return hn::Add(
        ShiftRightToNearest<kBits>(hn::IfThenElse(hn::Gt(distance, reach_), Ints(INT32_MIN), log)),
        Ints(kHighest));
  }

 private:
  VectorMultiplier to_exponent_;
  I32 reach_;
};

// Up to kLanes units, each along the lanes.
template <typename In, typename Out, typename Ending>
HWY_INLINE void ByRows(const In* input, size_t units, size_t length, const int32_t* table,
                       const Ending& ending, int32_t* exps, Out* output) {
  const Run run(length);
  int32_t largest[kLanes];
  for (size_t i = 0; i < units; ++i) {
    const In* const x = input + i * length;
    const auto read = [&](size_t at) { return LoadWide(x + at); };
    const ptrdiff_t top = largest[i] = hn::ReduceMax(kI32, run.Fold(Ints(INT32_MIN), read, kMax));
    LookUpEach(x, length, exps + i * length, [&](In value) { return table[top - value]; });
  }
  HWY_ALIGN int32_t totals[kLanes] = {};
  HWY_ALIGN int32_t widths[kLanes] = {};
  for (size_t i = 0; i < units; ++i) {
    const uint64_t total = TotalOf(exps + i * length, length, 1 << (kDroppedBits - 1), Summand);
    totals[i] = static_cast<int32_t>(total << __builtin_clzll(total) >> 32);
    widths[i] = 64 - __builtin_clzll(total);
  }
  StoreNarrow(Ending::OfTotals(LoadWide(totals), LoadWide(widths)), totals);
  for (size_t i = 0; i < units; ++i, input += length, exps += length, output += length) {
    const Divisor divisor = {Ints(totals[i]), Ints(widths[i])};
    const I32 top = Ints(largest[i]);
    run.Write(output, output + length, [&](size_t at) DARTER_INLINE_LAMBDA {
      return ending(divisor, hn::Sub(top, LoadWide(input + at)), LoadWide(exps + at));
    });
  }
}

template <typename From, typename To>
HWY_INLINE void CopyEach(const From* from, size_t from_step, size_t count, To* to, size_t to_step) {
  const auto copy = [&]() DARTER_INLINE_LAMBDA {
    *to = static_cast<To>(Opaque(int32_t{*from}));
    from += from_step;
    to += to_step;
  };
  for (; count >= 8; count -= 8) {
    DARTER_UNROLL
    for (int i = 0; i < 8; ++i) copy();
  }
  for (; count > 0; --count) copy();
}

constexpr size_t kShortUnits = 64;

// Up to kShortUnits units, with a lane each.
template <typename In, typename Out, typename Ending>
HWY_INLINE void ByColumns(const In* input, size_t units, size_t length, const int32_t* table,
                          const Ending& ending, int32_t* exps, Out* output) {
  int32_t* const distances = exps + kGroupElements;
  auto* const results = reinterpret_cast<Out*>(distances + kGroupElements);
  const size_t end = length * kShortUnits;
  for (size_t i = 0; i < length; ++i) {
    CopyEach(input + i, length, units, distances + i * kShortUnits, 1);
  }
  for (size_t unit = 0; unit < units; unit += kLanes) {
    I32 largest = Ints(INT32_MIN);
    for (size_t at = unit; at < end; at += kShortUnits) {
      largest = hn::Max(largest, LoadWide(distances + at));
    }
    for (size_t at = unit; at < end; at += kShortUnits) {
      StoreNarrow(hn::Sub(largest, LoadWide(distances + at)), distances + at);
    }
  }
  for (size_t at = 0; at < end; at += kShortUnits) {
    LookUpEach(distances + at, units, exps + at, [&](int32_t distance) { return table[distance]; });
  }
  for (size_t unit = 0; unit < units; unit += kLanes) {
    I32 total = Ints(0);
    for (size_t at = unit; at < end; at += kShortUnits) {
      total = hn::Add(total, Summand(LoadWide(exps + at)));
    }
    const I32 zeros = hn::LeadingZeroCount(hn::Or(total, Ints(1)));  // Spare lanes may hold zero.
    const I32 width = hn::Sub(Ints(32), zeros);
    const Divisor divisor = {Ending::OfTotals(hn::Shl(total, zeros), width), width};
    for (size_t at = unit; at < end; at += kShortUnits) {
      StoreNarrow(ending(divisor, LoadWide(distances + at), LoadWide(exps + at)), results + at);
    }
  }
  for (size_t i = 0; i < length; ++i) {
    CopyEach(results + i * kShortUnits, 1, units, output + i, length);
  }
}

template <typename In, typename Out, typename Ending, typename Params>
void OfBytes(const Params& softmax, const MapCall& call) {
  const size_t length = softmax.length;
  const Ending ending(softmax);
  const int32_t* const table = softmax.params->exps;
  auto* const scratch = static_cast<int32_t*>(call.scratch);
  const size_t fitting = length < kGroupElements ? kGroupElements / length : 1;
  const bool is_short = fitting >= kShortUnits;
  const size_t most = is_short ? kShortUnits : Least<size_t>(fitting, kLanes);
  for (size_t done = 0; done < call.count; done += most) {
    const In* const input = static_cast<const In*>(call.inputs[0]) + done * length;
    Out* const output = static_cast<Out*>(call.output) + done * length;
    const size_t units = Least(most, call.count - done);
    if (is_short) {
      ByColumns(input, units, length, table, ending, scratch, output);
    } else {
      ByRows(input, units, length, table, ending, scratch, output);
    }
  }
}

void OfWords(const WordSoftmax& softmax, const MapCall& call) {
  const size_t length = softmax.length;
  const Run run(length);
  const VectorMultiplier to_exp(softmax.params->to_exp);
  const auto* input = static_cast<const int16_t*>(call.inputs[0]);
  auto* output = static_cast<int16_t*>(call.output);
  const int16_t* const end = output + call.count * length;
  auto* const exps = static_cast<int32_t*>(call.scratch);
  for (; output != end; input += length, output += length) {
    const auto read = [&](size_t at) { return LoadWide(input + at); };
    const I32 largest = hn::MaxOfLanes(kI32, run.Fold(Ints(INT32_MIN), read, kMax));
    run.Write(exps, exps + length + kLanes, [&](size_t at) DARTER_INLINE_LAMBDA {
      const I32 steps = hn::Clamp(to_exp(hn::Sub(read(at), largest)), Ints(-65535), Ints(0));
      const I32 position = hn::Add(steps, Ints(INT16_MAX));
      HWY_ALIGN int32_t words[kLanes];
      hn::Store(hn::ShiftRight<7>(position), kI32, words);
      DARTER_UNROLL
      for (int32_t& word : words) __builtin_memcpy(&word, softmax.knots + word, sizeof(word));
      // Each knot is weighed by the distance to the other.
      const I32 part = hn::And(position, Ints(127));
      const I32 weights = hn::Or(hn::Sub(Ints(128), part), hn::ShiftLeft<16>(part));
      return HalveUpward(hn::ShiftRight<6>(
          hn::WidenMulPairwiseAdd(kI32, LoadBytes(kI16, words), hn::BitCast(kI16, weights))));
    });
    const auto [reciprocal, shift] = softmax.params->DivisorOf(
        TotalOf(exps, length, 1 << 15, [](I32 exp) DARTER_INLINE_LAMBDA { return exp; }));
    run.Write(output, end, [&, factor = Ints(reciprocal), bits = Least(shift - 1, 31)](size_t at) {
      return HalveUpward(hn::ShiftRightSame(hn::Mul(LoadWide(exps + at), factor), bits));
    });
  }
}

}  // namespace

constinit const IntegerSoftmaxKernels kIntegerSoftmaxKernels = {
    .bytes = {.int8 = {.int8 = {OfBytes<int8_t, int8_t, Shares>, 3},
                       .int16 = {OfBytes<int8_t, int16_t, Shares>, 3}},
              .uint8 = {.uint8 = {OfBytes<uint8_t, uint8_t, Shares>, 3},
                        .int16 = {OfBytes<uint8_t, int16_t, Shares>, 3}}},
    .log_of_bytes = {.int8 = {OfBytes<int8_t, int8_t, Logs<INT8_MAX>>, 4},
                     .uint8 = {OfBytes<uint8_t, uint8_t, Logs<UINT8_MAX>>, 4}},
    .words = {OfWords, 3},
};

}  // namespace darter::cpu::DARTER_ISA
