#include "cpu/kernels/integer_map.h"

#include "cpu/kernels/simd/curves.h"
#include "cpu/kernels/simd/elements.h"
#include "cpu/kernels/simd/look_up.h"
#include "cpu/kernels/simd/rescale.h"

namespace darter::cpu::DARTER_ISA {
namespace {

HWY_INLINE I32 Ints(int32_t value) { return hn::Set(kI32, value); }

// For counts that are all equal. A count for each lane is the faster form, where it exists.
HWY_INLINE I32 ShiftRightAlike(I32 value, I32 counts) {
  return HWY_TARGET == HWY_SSE2 ? hn::ShiftRightSame(value, hn::GetLane(counts))
                                : hn::Shr(value, counts);
}

HWY_INLINE VectorMultiplier Broadcast(Multiplier multiplier) {
  const int32_t exponent = multiplier.exponent;
  // A left shift of 30 already takes every value but zero out of range.
  return {Ints(multiplier.mantissa), Ints(exponent > 0 ? Least(exponent, 30) : 0),
          Ints(exponent < 0 ? -exponent : 0)};
}

class VectorRequantizer {
 public:
  HWY_INLINE explicit VectorRequantizer(const ops::Requantizer& scalar)
      : multiplier_(Broadcast(scalar.multiplier)),
        low_(Ints(scalar.bounds.low - scalar.zero_point)),
        high_(Ints(scalar.bounds.high - scalar.zero_point)),
        zero_point_(Ints(scalar.zero_point)) {}

  HWY_INLINE I32 operator()(I32 result) const {
    return hn::Add(hn::Clamp(multiplier_(result), low_, high_), zero_point_);
  }

 private:
  VectorMultiplier multiplier_;
  I32 low_;
  I32 high_;
  I32 zero_point_;
};

HWY_INLINE auto ToCommonScale(const ops::CommonScale& scale) {
  return [multiplier = Broadcast(scale.multiplier), zero_point = Ints(scale.zero_point),
          shift = scale.left_shift](I32 stored) DARTER_INLINE_LAMBDA {
    return multiplier(hn::ShiftLeftSame(hn::Sub(stored, zero_point), shift));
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

// Reads and writes 8-bit elements of either sign as signed.
class SignedBytes {
 public:
  HWY_INLINE SignedBytes(uint8_t flip, ops::Bounds<int32_t> stored)
      : flip_(hn::Set(kI8, static_cast<int8_t>(flip))),
        low_(hn::Set(kI8, static_cast<int8_t>(stored.low - flip))),
        high_(hn::Set(kI8, static_cast<int8_t>(stored.high - flip))) {}

  HWY_INLINE I8 Load(const int8_t* bytes) const { return hn::Xor(hn::LoadU(kI8, bytes), flip_); }

  // Like interleaving, this works within 128-bit blocks, and so undoes it.
  HWY_INLINE void Store(I16 lower, I16 upper, int8_t* bytes) const {
    const I8 packed = hn::ReorderDemote2To(kI8, lower, upper);
    hn::StoreU(hn::Xor(hn::Clamp(packed, low_, high_), flip_), kI8, bytes);
  }

 private:
  I8 flip_;
  I8 low_;
  I8 high_;
};

HWY_INLINE I16 LowerTimes256(I8 bytes) {
  return hn::BitCast(kI16, hn::InterleaveLower(kI8, hn::Zero(kI8), bytes));
}
HWY_INLINE I16 UpperTimes256(I8 bytes) {
  return hn::BitCast(kI16, hn::InterleaveUpper(kI8, hn::Zero(kI8), bytes));
}

void SumBytes(const ByteSum& params, const MapCall& call) {
  const SignedBytes bytes(params.flip, params.exact_params.output.bounds);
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
    bytes.Store(sums(hn::InterleaveLower(kI8, a, b)), sums(hn::InterleaveUpper(kI8, a, b)), out);
    if (!hn::AllTrue(kI32, hn::Gt(least_fraction, doubtful))) [[unlikely]] {
      params.exact.run(params.exact_params, {{in[0], in[1], nullptr}, out, kVectorBytes, nullptr});
    }
  });
}

// Rescale(p) is (MulHigh(p << (left + 2), mantissa) + 1 + tie) >> (right + 1), where the tie is
// 2^right - (p < 0 ? 2 : 0), or nothing without a right shift.
void MultiplyBytes(const ByteProduct& product, const MapCall& call) {
  const ops::MulParams& params = product.params;
  const SignedBytes bytes(product.flip, params.output.bounds);
  const auto zero_point = [&](int32_t stored) {
    return hn::Set(kI16, static_cast<int16_t>(stored - product.flip));
  };
  const I16 first_zero = zero_point(params.first_zero_point);
  const I16 second_zero = zero_point(params.second_zero_point);
  const I16 output_zero = zero_point(params.output.zero_point);
  const int32_t exponent = params.output.multiplier.exponent;
  const int32_t left = (exponent > 0 ? exponent : 0) + 2;
  const I16 first_factor = hn::Set(kI16, static_cast<int16_t>(1 << (left / 2)));
  const I16 second_factor = hn::Set(kI16, static_cast<int16_t>(1 << (left - left / 2)));
  const I32 mantissa = Ints(params.output.multiplier.mantissa);
  const I32 round = Ints(exponent < 0 ? 1 + (1 << -exponent) : 1);
  const I32 negative_tie = Ints(exponent < 0 ? -2 : 0);
  const I32 right = Ints(exponent < 0 ? 1 - exponent : 1);

  const auto rescale = [&](I16 halves) DARTER_INLINE_LAMBDA {
    const I32 raised = hn::BitCast(kI32, halves);
    const I32 tie = hn::Add(hn::And(hn::BroadcastSignBit(raised), negative_tie), round);
    return ShiftRightAlike(hn::Add(hn::MulHigh(raised, mantissa), tie), right);
  };
  const auto multiply = [&](I16 a_times_256, I16 b_times_256) DARTER_INLINE_LAMBDA {
    const I16 a = hn::Mul(hn::Sub(hn::ShiftRight<8>(a_times_256), first_zero), first_factor);
    const I16 b = hn::Mul(hn::Sub(hn::ShiftRight<8>(b_times_256), second_zero), second_factor);
    const I16 low = hn::Mul(a, b);
    const I16 high = hn::MulHigh(a, b);
    return hn::SaturatedAdd(
        hn::ReorderDemote2To(kI16, rescale(hn::InterleaveLower(kI16, low, high)),
                             rescale(hn::InterleaveUpper(kI16, low, high))),
        output_zero);
  };
  MapBlocks<kVectorBytes, 2, int8_t, int8_t>(
      call, [&](const int8_t* const* in, int8_t* out) DARTER_INLINE_LAMBDA {
        const I8 a = bytes.Load(in[0]);
        const I8 b = bytes.Load(in[1]);
        bytes.Store(multiply(LowerTimes256(a), LowerTimes256(b)),
                    multiply(UpperTimes256(a), UpperTimes256(b)), out);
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
void Quantize(const AffineScale& params, const MapCall& call) {
  const F32 scale = Floats(params.scale);
  const F32 low = Floats(static_cast<float>(hwy::LimitsMin<T>() - params.zero_point));
  const F32 high = Floats(static_cast<float>(hwy::LimitsMax<T>() - params.zero_point));
  const I32 zero_point = Ints(params.zero_point);
  MapLanes<1, float, T, 2>(call, [&](F32 real) DARTER_INLINE_LAMBDA {
    const F32 steps = hn::Div(real, scale);
    const F32 bounded = hn::Clamp(hn::IfThenZeroElse(hn::IsNaN(steps), steps), low, high);
    const F32 nudged = hn::Add(bounded, hn::CopySignToAbs(Floats(0x1.fffffep-2F), bounded));
    return hn::Add(hn::ConvertInRangeTo(kI32, nudged), zero_point);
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
    .mul = DARTER_QUANTIZED(9, Multiply),
    .prelu = DARTER_QUANTIZED(16, Prelu),
    .extreme = DARTER_QUANTIZED(0.5, Extreme),
    .byte_sum = {SumBytes, PerVector(3.5)},
    .byte_product = {MultiplyBytes, PerVector(5)},
    .shift_bytes = {ShiftBytes, PerVector(0.4)},
    .look_up_bytes = {LookUpBytes, kLookUpCycles},
    .look_up_words = {LookUpWords, 2},
    .quantize = DARTER_QUANTIZED(5, Quantize),
    .dequantize = DARTER_QUANTIZED(1.5, Dequantize),
    .requantize = {.int8 = kRequantizeFrom<int8_t>,
                   .uint8 = kRequantizeFrom<uint8_t>,
                   .int16 = kRequantizeFrom<int16_t>,
                   .int32 = kRequantizeFrom<int32_t>},
};

}  // namespace darter::cpu::DARTER_ISA
