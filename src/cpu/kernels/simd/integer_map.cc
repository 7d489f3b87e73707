#include "cpu/kernels/integer_map.h"

#include "cpu/kernels/simd/elements.h"
#include "cpu/kernels/simd/fixed_math.h"
#include "cpu/kernels/simd/look_up.h"
#include "cpu/kernels/simd/rescale.h"

namespace darter::cpu::DARTER_ISA {
namespace {

// For counts that are all equal. A count for each lane is the faster form, where it exists.
HWY_INLINE I32 ShiftRightAlike(I32 value, I32 counts) {
  return HWY_TARGET == HWY_SSE2 ? hn::ShiftRightSame(value, hn::GetLane(counts))
                                : hn::Shr(value, counts);
}

// Rescale by one multiplier, without the steps that it does not need.
class SharedMultiplier {
 public:
  HWY_INLINE explicit SharedMultiplier(Multiplier multiplier)
      : mantissa_(Ints(multiplier.mantissa)),
        all_but_one_(Ints(multiplier.exponent < 0 ? -1 - multiplier.exponent : 0)),
        exponent_(multiplier.exponent) {}

  HWY_INLINE I32 operator()(I32 value) const {
    if (exponent_ > 0) [[unlikely]] {
      // A shift of 30 already takes every value but zero out of range.
      return VectorMultiplier(mantissa_, Ints(Least(exponent_, 30)), Ints(0))(value);
    }
    const I32 product = MulQ31(value, mantissa_);
    if (exponent_ == 0) return product;
    return HalveUpward(
        ShiftRightAlike(hn::Add(product, hn::BroadcastSignBit(product)), all_but_one_));
  }

 private:
  I32 mantissa_;
  I32 all_but_one_;  // Of the bits to shift right by.
  int32_t exponent_;
};

class VectorRequantizer {
 public:
  HWY_INLINE explicit VectorRequantizer(const ops::Requantizer& scalar)
      : multiplier_(scalar.multiplier),
        low_(Ints(scalar.bounds.low - scalar.zero_point)),
        high_(Ints(scalar.bounds.high - scalar.zero_point)),
        zero_point_(Ints(scalar.zero_point)) {}

  HWY_INLINE I32 operator()(I32 result) const {
    return hn::Add(hn::Clamp(multiplier_(result), low_, high_), zero_point_);
  }

 private:
  SharedMultiplier multiplier_;
  I32 low_;
  I32 high_;
  I32 zero_point_;
};

// True of the operand with the larger scale.
HWY_INLINE bool Halves(const ops::CommonScale& scale) {
  return scale.multiplier.mantissa == 1 << 30 && scale.multiplier.exponent == 0 &&
         scale.left_shift > 0;
}

HWY_INLINE auto ToCommonScale(const ops::CommonScale& scale) {
  const bool halves = Halves(scale);
  return [multiplier = SharedMultiplier(scale.multiplier), zero_point = Ints(scale.zero_point),
          halves, shift = scale.left_shift - (halves ? 1 : 0)](I32 stored) DARTER_INLINE_LAMBDA {
    const I32 raised = hn::ShiftLeftSame(hn::Sub(stored, zero_point), shift);
    return halves ? raised : multiplier(raised);
  };
}

HWY_INLINE I32 Sum(I32 a, I32 b) { return hn::Add(a, b); }
HWY_INLINE I32 Difference(I32 a, I32 b) { return hn::Sub(a, b); }
HWY_INLINE I32 SquaredDifference(I32 a, I32 b) { return hn::Mul(hn::Sub(a, b), hn::Sub(a, b)); }

template <typename T, auto kCombine>
void OnCommonScale(const ops::AddParams& params, const MapCall& call) {
  const auto first = ToCommonScale(params.first);
  const auto second = ToCommonScale(params.second);
  const VectorRequantizer output(params.output);
  MapLanes<2, T, T>(call, [&](I32 a, I32 b) DARTER_INLINE_LAMBDA {
    return output(kCombine(first(a), second(b)));
  });
}

template <typename T>
void Multiply(const ops::MulParams& params, const MapCall& call) {
  const I32 first_zero = Ints(params.first_zero_point);
  const I32 second_zero = Ints(params.second_zero_point);
  const VectorRequantizer output(params.output);
  MapLanes<2, T, T>(call, [&](I32 a, I32 b) DARTER_INLINE_LAMBDA {
    return output(hn::Mul(hn::Sub(a, first_zero), hn::Sub(b, second_zero)));
  });
}

template <typename T>
void Quotients(const ops::MulParams& params, const MapCall& call) {
  const ops::Requantizer output = params.output;
  const I32 first_zero = Ints(params.first_zero_point);
  const I32 second_zero = Ints(params.second_zero_point);
  MapLanes<2, T, T, 2>(call, [&](I32 a, I32 b) DARTER_INLINE_LAMBDA {
    const I32 divisor = hn::Sub(b, second_zero);
    const I32 dividend =
        hn::IfNegativeThenElse(divisor, hn::Sub(first_zero, a), hn::Sub(a, first_zero));
    const I32 magnitude = hn::Max(hn::Abs(divisor), Ints(1));  // Lanes past the end may hold zero.
    const I32 zeros = hn::LeadingZeroCount(magnitude);
    const I32 headroom =
        hn::Sub(hn::LeadingZeroCount(hn::Xor(dividend, hn::BroadcastSignBit(dividend))), Ints(1));
    const I32 right = hn::Add(Ints(31 - output.multiplier.exponent), hn::Sub(headroom, zeros));
    const VectorMultiplier rescale(Ints(output.multiplier.mantissa),
                                   hn::Clamp(hn::Neg(right), Ints(0), Ints(30)),
                                   hn::Clamp(right, Ints(0), Ints(31)));
    const I32 steps =
        rescale(MulQ31(hn::Shl(dividend, headroom), Reciprocals(hn::Shl(magnitude, zeros))));
    return hn::Add(hn::Clamp(hn::IfThenZeroElse(hn::Gt(right, Ints(31)), steps),
                             Ints(output.bounds.low - output.zero_point),
                             Ints(output.bounds.high - output.zero_point)),
                   Ints(output.zero_point));
  });
}

template <typename T>
void Prelu(const ops::PreluParams& params, const MapCall& call) {
  const I32 input_zero = Ints(params.input_zero_point);
  const I32 alpha_zero = Ints(params.alpha_zero_point);
  const VectorRequantizer positive(params.positive);
  const VectorRequantizer negative(params.negative);
  MapLanes<2, T, T>(call, [&](I32 input, I32 alpha) DARTER_INLINE_LAMBDA {
    const I32 x = hn::Sub(input, input_zero);
    return hn::IfNegativeThenElse(x, negative(hn::Mul(x, hn::Sub(alpha, alpha_zero))), positive(x));
  });
}

template <typename T>
void Extreme(const bool& larger, const MapCall& call) {
  constexpr hn::ScalableTag<T> kTag;
  MapBlocks<kVectorBytes / sizeof(T), 2, T, T>(call, [&, larger](const T* const* in, T* out) {
    const auto a = hn::LoadU(kTag, in[0]);
    const auto b = hn::LoadU(kTag, in[1]);
    hn::StoreU(larger ? hn::Max(a, b) : hn::Min(a, b), kTag, out);
  });
}

// Reads and writes 8-bit elements of either sign as if they were of type T, which `flip` makes
// them.
template <typename T>
class BytesAs {
 public:
  using Vector = hn::Vec<hn::ScalableTag<T>>;

  HWY_INLINE BytesAs(uint8_t flip, ops::Bounds<int32_t> stored)
      : flip_(hn::Set(kTag, static_cast<T>(flip))), low_(Of(stored.low)), high_(Of(stored.high)) {}

  HWY_INLINE Vector Of(int32_t stored) const {
    return hn::Xor(hn::Set(kTag, static_cast<T>(stored)), flip_);
  }
  HWY_INLINE Vector Load(const T* bytes) const { return hn::Xor(hn::LoadU(kTag, bytes), flip_); }
  HWY_INLINE void Store(Vector values, T* bytes) const {
    hn::StoreU(hn::Xor(hn::Clamp(values, low_, high_), flip_), kTag, bytes);
  }

 private:
  static constexpr hn::ScalableTag<T> kTag{};

  Vector flip_;
  Vector low_;
  Vector high_;
};

// Interleaving and ReorderDemote2To both work within 128-bit blocks, so one undoes the other.
HWY_INLINE I16 LowerTimes256(I8 bytes) {
  return hn::BitCast(kI16, hn::InterleaveLower(kI8, hn::Zero(kI8), bytes));
}
HWY_INLINE I16 UpperTimes256(I8 bytes) {
  return hn::BitCast(kI16, hn::InterleaveUpper(kI8, hn::Zero(kI8), bytes));
}

void SumBytes(const ByteSum& params, const MapCall& call) {
  const BytesAs<int8_t> bytes(params.flip, params.exact_params.output.bounds);
  const I16 high = BroadcastWord(kI16, params.high);
  const I16 low = BroadcastWord(kI16, params.low);
  const I32 bias = Ints(params.bias);
  const I32 fraction_bits = Ints(params.fraction_bits);
  const I32 fraction_mask = Ints((1 << params.fraction_bits) - 1);
  const I32 doubtful = Ints(2 * params.margin);
  MapBlocks<kVectorBytes, 2, int8_t, int8_t>(call, [&](const int8_t* const* in,
                                                       int8_t* out) DARTER_INLINE_LAMBDA {
    I32 least_fraction = fraction_mask;
    const auto sum = [&](I16 pairs) DARTER_INLINE_LAMBDA {
      const I32 fine = hn::ShiftRight<15>(hn::WidenMulPairwiseAdd(kI32, pairs, low));
      const I32 total = hn::Add(hn::Add(hn::WidenMulPairwiseAdd(kI32, pairs, high), bias), fine);
      least_fraction = hn::Min(least_fraction, hn::And(total, fraction_mask));
      return ShiftRightAlike(total, fraction_bits);
    };
    const auto sums = [&](I8 pairs) DARTER_INLINE_LAMBDA {
      return hn::ReorderDemote2To(kI16, sum(LowerTimes256(pairs)), sum(UpperTimes256(pairs)));
    };
    const I8 a = bytes.Load(in[0]);
    const I8 b = bytes.Load(in[1]);
    bytes.Store(hn::ReorderDemote2To(kI8, sums(hn::InterleaveLower(kI8, a, b)),
                                     sums(hn::InterleaveUpper(kI8, a, b))),
                out);
    if (!hn::AllTrue(kI32, hn::Gt(least_fraction, doubtful))) [[unlikely]] {
      params.exact.run(params.exact_params, {{in[0], in[1], nullptr}, out, kVectorBytes, nullptr});
    }
  });
}

constexpr hn::ScalableTag<uint16_t> kU16;
using U16 = hn::Vec<hn::ScalableTag<uint16_t>>;

// Rescales magnitudes of 16 bits, by the two halves of the mantissa of a word multiplier.
class WordMultiplier {
 public:
  HWY_INLINE explicit WordMultiplier(Multiplier multiplier)
      : high_(Words(multiplier.mantissa >> 15)),
        low_(Words(multiplier.mantissa << 1)),
        all_but_one_(-1 - multiplier.exponent) {}

  HWY_INLINE I16 operator()(U16 p) const {
    // The carry is (x + y + 2^15) >> 16, for the two middle words. Averages keep it from overflow.
    const U16 middle = hn::AverageRound(hn::Mul(p, high_), hn::Add(hn::MulHigh(p, low_), Words(1)));
    const U16 carry = hn::ShiftRight<14>(hn::AverageRound(middle, Words((1 << 14) - 2)));
    const U16 rounded_once = hn::Add(hn::MulHigh(p, high_), carry);
    return hn::BitCast(kI16,
                       hn::AverageRound(hn::ShiftRightSame(rounded_once, all_but_one_), Words(0)));
  }

 private:
  static HWY_INLINE U16 Words(int32_t value) { return hn::Set(kU16, static_cast<uint16_t>(value)); }

  U16 high_;
  U16 low_;
  int all_but_one_;  // Of the bits to shift right by.
};

void MultiplyBytes(const ByteProduct& product, const MapCall& call) {
  const ops::MulParams& params = product.params;
  const BytesAs<uint8_t> bytes(product.flip, params.output.bounds);
  const U8 first_zero = bytes.Of(params.first_zero_point);
  const U8 second_zero = bytes.Of(params.second_zero_point);
  const U8 output_zero = bytes.Of(params.output.zero_point);
  const WordMultiplier multiplier(params.output.multiplier);
  const auto rescale = [&](U8 a, U8 b) DARTER_INLINE_LAMBDA {
    return multiplier(hn::Mul(hn::BitCast(kU16, a), hn::BitCast(kU16, b)));
  };
  MapBlocks<kVectorBytes, 2, uint8_t, uint8_t>(
      call, [&](const uint8_t* const* in, uint8_t* out) DARTER_INLINE_LAMBDA {
        const U8 zero = hn::Zero(kU8);
        const U8 first = bytes.Load(in[0]);
        const U8 second = bytes.Load(in[1]);
        const U8 first_above = hn::SaturatedSub(first, first_zero);
        const U8 second_above = hn::SaturatedSub(second, second_zero);
        const U8 a = hn::Or(first_above, hn::SaturatedSub(first_zero, first));
        const U8 b = hn::Or(second_above, hn::SaturatedSub(second_zero, second));
        const U8 magnitude = hn::ReorderDemote2To(
            kU8, rescale(hn::InterleaveLower(kU8, a, zero), hn::InterleaveLower(kU8, b, zero)),
            rescale(hn::InterleaveUpper(kU8, a, zero), hn::InterleaveUpper(kU8, b, zero)));
        const auto negative = hn::Xor(hn::Eq(first_above, zero), hn::Eq(second_above, zero));
        bytes.Store(hn::IfThenElse(negative, hn::SaturatedSub(output_zero, magnitude),
                                   hn::SaturatedAdd(output_zero, magnitude)),
                    out);
      });
}

// ToCommonScale, from int8 times 256 to 16 bits.
HWY_INLINE auto ToCommonWords(const ops::CommonScale& scale) {
  return [multiplier = WordMultiplier(scale.multiplier), halves = Halves(scale),
          zero_point = hn::Set(kI16, static_cast<int16_t>(scale.zero_point * 128))](I16 stored)
             DARTER_INLINE_LAMBDA {
               const I16 raised = hn::Sub(hn::ShiftRight<1>(stored), zero_point);
               if (halves) return hn::ShiftRight<1>(raised);
               const I16 magnitude = multiplier(hn::BitCast(kU16, hn::Abs(raised)));
               return hn::IfNegativeThenElse(raised, hn::Neg(magnitude), magnitude);
             };
}

// A square is not negative, so its two roundings are one.
void SquareByteDifferences(const ops::AddParams& params, const MapCall& call) {
  constexpr hn::ScalableTag<int64_t> kI64;
  const auto first = ToCommonWords(params.first);
  const auto second = ToCommonWords(params.second);
  const BytesAs<uint8_t> bytes(0x80, params.output.bounds);
  const U8 output_zero = bytes.Of(params.output.zero_point);
  const I32 mantissa = Ints(params.output.multiplier.mantissa);
  const int shift = -params.output.multiplier.exponent;
  const auto halves = hn::Set(kI64, (int64_t{1} << 30) + (int64_t{1} << (30 + shift)));
  const I32 all_but_one = Ints(shift - 1);

  const auto rescale = [&](I16 lone) DARTER_INLINE_LAMBDA {
    const I32 square = hn::WidenMulPairwiseAdd(kI32, lone, lone);
    const auto even = hn::BitCast(kI32, hn::Add(hn::MulEven(square, mantissa), halves));
    const auto odd = hn::BitCast(kI32, hn::Add(hn::MulEven(hn::DupOdd(square), mantissa), halves));
    return ShiftRightAlike(hn::OddEven(odd, hn::DupOdd(even)), all_but_one);
  };
  const auto squares = [&](I16 a, I16 b) DARTER_INLINE_LAMBDA {
    const I16 difference = hn::Sub(first(a), second(b));
    return hn::ReorderDemote2To(kI16,
                                rescale(hn::InterleaveLower(kI16, difference, hn::Zero(kI16))),
                                rescale(hn::InterleaveUpper(kI16, difference, hn::Zero(kI16))));
  };
  MapBlocks<kVectorBytes, 2, int8_t, uint8_t>(
      call, [&](const int8_t* const* in, uint8_t* out) DARTER_INLINE_LAMBDA {
        const I8 a = hn::LoadU(kI8, in[0]);
        const I8 b = hn::LoadU(kI8, in[1]);
        const U8 steps = hn::ReorderDemote2To(kU8, squares(LowerTimes256(a), LowerTimes256(b)),
                                              squares(UpperTimes256(a), UpperTimes256(b)));
        bytes.Store(hn::SaturatedAdd(output_zero, steps), out);
      });
}

void ShiftBytes(const ByteShift& params, const MapCall& call) {
  MapBlocks<kVectorBytes, 1, int8_t, int8_t>(call, [shift = params](const int8_t* const* in,
                                                                    int8_t* out) {
    const auto all = [](int value) { return hn::Set(kI8, static_cast<int8_t>(value)); };
    const I8 x = hn::Xor(hn::LoadU(kI8, in[0]), all(shift.input_flip));
    const I8 y = hn::Clamp(hn::SaturatedAdd(x, all(shift.offset)), all(shift.low), all(shift.high));
    hn::StoreU(hn::Xor(y, all(shift.output_flip)), kI8, out);
  });
}

void LookUpWords(const uint16_t* const& entries, const MapCall& call) { LookUpEach(entries, call); }

template <typename T>
HWY_NOINLINE void Quantize(const AffineScale& params, const MapCall& call) {
  const F32 scale = Floats(params.scale);
  const F32 low = Floats(static_cast<float>(hwy::LimitsMin<T>() - params.zero_point));
  const F32 high = Floats(static_cast<float>(hwy::LimitsMax<T>() - params.zero_point));
  const I32 zero_point = Ints(params.zero_point);
  MapLanes<1, float, T, 2>(call, [&](F32 real) DARTER_INLINE_LAMBDA {
    const F32 steps = Divide(real, scale);
    const F32 bounded = hn::Clamp(hn::IfThenZeroElse(hn::IsNaN(steps), steps), low, high);
    const F32 nudged = hn::Add(bounded, hn::CopySignToAbs(Floats(0x1.fffffep-2F), bounded));
    return hn::Add(hn::ConvertInRangeTo(kI32, nudged), zero_point);
  });
}

// Multiplies by the scale's reciprocal into fixed point. In range, that is less than three units
// off. Vectors with a result so near a rounding boundary are done again exactly, and so are NaN and
// overflow, whose conversions have no fraction.
template <typename T>
void QuantizeToBytes(const AffineScale& params, const MapCall& call) {
  constexpr int kBits = 14;
  constexpr int32_t kMargin = 3;
  if (params.scale < 0x1p-100F || params.scale > 0x1p100F) return Quantize<T>(params, call);
  const F32 factor = Floats((1 << kBits) / params.scale);
  const int32_t zero = params.zero_point - (hwy::IsSigned<T>() ? 0 : 128);
  const F32 bias = Floats(static_cast<float>((zero << kBits) + (1 << (kBits - 1)) + kMargin));
  const I8 flip = hn::Set(kI8, hwy::IsSigned<T>() ? 0 : INT8_MIN);
  MapBlocks<kVectorBytes, 1, float, int8_t>(call, [&](const float* const* in,
                                                      int8_t* out) DARTER_INLINE_LAMBDA {
    const I32 fraction_mask = Ints((1 << kBits) - 1);
    I32 least_fraction = fraction_mask;
    const auto steps = [&](int vector) DARTER_INLINE_LAMBDA {
      const F32 real = hn::MulAdd(LoadWide(in[0] + vector * kLanes), factor, bias);
      // Out of range, x86 gives INT32_MIN, whose fraction of zero has the vector done again.
      const I32 fixed = DARTER_X86 ? hn::ConvertInRangeTo(kI32, real) : hn::ConvertTo(kI32, real);
      least_fraction = hn::Min(least_fraction, hn::And(fixed, fraction_mask));
      return hn::ShiftRight<kBits>(fixed);
    };
    hn::StoreU(hn::Xor(PackBytes(steps(0), steps(1), steps(2), steps(3)), flip), kI8, out);
    if (!hn::AllTrue(kI32, hn::Gt(least_fraction, Ints(2 * kMargin)))) [[unlikely]] {
      Quantize<T>(params, {{in[0], nullptr, nullptr}, out, kVectorBytes, nullptr});
    }
  });
}

template <typename T>
void Dequantize(const AffineScale& params, const MapCall& call) {
  const F32 scale = Floats(params.scale);
  const F32 zero = Floats(static_cast<float>(params.zero_point));
  MapLanes<1, T, float, 2>(
      call, [&](I32 stored) { return hn::Mul(hn::Sub(hn::ConvertTo(kF32, stored), zero), scale); });
}

template <typename In, typename Out>
void Requantize(const ops::RequantizeParams& params, const MapCall& call) {
  const I32 zero_point = Ints(params.input_zero_point);
  const VectorRequantizer output(params.output);
  MapLanes<1, In, Out>(
      call, [&](I32 stored) DARTER_INLINE_LAMBDA { return output(hn::Sub(stored, zero_point)); });
}

// The forms of a function template for each quantized type, which is its first parameter.
#define DARTER_QUANTIZED(cycles, Function, ...)                                            \
  {                                                                                        \
    .int8 = {Function<int8_t __VA_OPT__(, ) __VA_ARGS__>, PerVector(cycles)},              \
    .uint8 = {Function<uint8_t __VA_OPT__(, ) __VA_ARGS__>, PerVector(cycles)}, .int16 = { \
      Function<int16_t __VA_OPT__(, ) __VA_ARGS__>,                                        \
      PerVector(cycles)                                                                    \
    }                                                                                      \
  }

template <typename In>
constexpr ByType<Map<ops::RequantizeParams>> kRequantizeFrom = {
    .int8 = {Requantize<In, int8_t>, PerVector(8)},
    .uint8 = {Requantize<In, uint8_t>, PerVector(8)},
    .int16 = {Requantize<In, int16_t>, PerVector(8)}};

}  // namespace

constinit const IntegerMapKernels kIntegerMapKernels = {
    .add = DARTER_QUANTIZED(20, OnCommonScale, Sum),
    .sub = DARTER_QUANTIZED(20, OnCommonScale, Difference),
    .squared_difference = {.int8 = {OnCommonScale<int8_t, SquaredDifference>, PerVector(22)}},
    .mul = DARTER_QUANTIZED(10, Multiply),
    .div = DARTER_QUANTIZED(50, Quotients),
    .prelu = DARTER_QUANTIZED(14, Prelu),
    .extreme = DARTER_QUANTIZED(0.5, Extreme),
    .byte_sum = {SumBytes, PerVector(4.2)},
    .byte_product = {MultiplyBytes, PerVector(5)},
    .byte_squares = {SquareByteDifferences, PerVector(6)},
    .shift_bytes = {ShiftBytes, PerVector(0.4)},
    .look_up_bytes = {LookUpBytes, kLookUpCycles},
    .look_up_words = {LookUpWords, 1.8F},
    .quantize = {.int8 = {QuantizeToBytes<int8_t>, PerVector(3)},
                 .uint8 = {QuantizeToBytes<uint8_t>, PerVector(3)},
                 .int16 = {Quantize<int16_t>, PerVector(6)}},
    .dequantize = DARTER_QUANTIZED(1.5, Dequantize),
    .requantize = {.int8 = kRequantizeFrom<int8_t>,
                   .uint8 = kRequantizeFrom<uint8_t>,
                   .int16 = kRequantizeFrom<int16_t>,
                   .int32 = kRequantizeFrom<int32_t>},
};

}  // namespace darter::cpu::DARTER_ISA
