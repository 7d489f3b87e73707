#include "cpu/kernels/gates.h"

#include "cpu/kernels/simd/curves.h"
#include "cpu/kernels/simd/rescale.h"

namespace darter::cpu::DARTER_ISA {
namespace {

// output = function(inputs...), where the output may be one of the inputs.
template <typename T, typename Function, typename... Inputs>
HWY_INLINE void MapVectors(size_t count, T* output, const Function& function, Inputs... inputs) {
  constexpr hn::ScalableTag<T> kTag;
  constexpr size_t kStep = hn::MaxLanes(kTag);
  size_t at = 0;
  for (; at + kStep <= count; at += kStep) {
    hn::StoreU(function(hn::LoadU(kTag, inputs + at)...), kTag, output + at);
  }
  if (at == count) return;
  hn::StoreN(function(hn::LoadN(kTag, inputs + at, count - at)...), kTag, output + at, count - at);
}

// The same for a function of batches.
template <typename Function, typename... Inputs>
HWY_INLINE void MapCurve(size_t count, float* output, const Function& function, Inputs... inputs) {
  size_t at = 0;
  for (; at + 2 * kLanes <= count; at += 2 * kLanes) {
    const Batch<2> results =
        function(Batch<2>{{LoadWide(inputs + at), LoadWide(inputs + at + kLanes)}}...);
    StoreNarrow(results.vectors[0], output + at);
    StoreNarrow(results.vectors[1], output + at + kLanes);
  }
  const auto one = [&](auto... x)
                       DARTER_INLINE_LAMBDA { return function(Batch<1>{{x}}...).vectors[0]; };
  MapVectors(count - at, output + at, one, (inputs + at)...);
}

void LogisticInPlace(float* values, size_t count) {
  MapCurve(count, values, [](const auto& xs) DARTER_INLINE_LAMBDA { return Logistic(xs); }, values);
}

void TanhInPlace(float* values, size_t count) {
  MapCurve(count, values, [](const auto& xs) DARTER_INLINE_LAMBDA { return Tanh(xs); }, values);
}

// One division serves both functions.
constexpr auto kGatedTanh = [](const auto& gates, const auto& values) DARTER_INLINE_LAMBDA {
  return Each(
      [](F32 value, F32 e, F32 divisor) {
        return hn::CopySign(Divide(e, hn::Mul(hn::Add(e, Floats(2)), divisor)), value);
      },
      values,
      ExpMinusOneOfNonPositive(Each([](F32 x) { return hn::Mul(hn::Abs(x), Floats(-2)); }, values)),
      OneOverLogistic(gates));
};

void GatedTanhs(const float* gate, const float* value, size_t count, float* output) {
  MapCurve(count, output, kGatedTanh, gate, value);
}

void NextCells(const float* gate, const float* value, const float* forget, const float* cell,
               size_t count, float* output) {
  const auto next = [](const auto& gates, const auto& values, const auto& forgets,
                       const auto& cells) DARTER_INLINE_LAMBDA {
    return Each([](F32 kept, F32 old, F32 added) { return hn::MulAdd(kept, old, added); },
                Logistic(forgets), cells, kGatedTanh(gates, values));
  };
  MapCurve(count, output, next, gate, value, forget, cell);
}

void RescaleInPlace(Multiplier multiplier, int32_t* values, size_t count) {
  MapVectors(count, values, VectorMultiplier(multiplier), values);
}

// What follows takes the steps of ops/elementwise/fixed_math.cc, which explains them.

HWY_INLINE I16 Shorts(int value) { return hn::Set(kI16, static_cast<int16_t>(value)); }
HWY_INLINE I16 MulQ15(I16 a, I16 b) { return hn::MulFixedPoint15(a, b); }
HWY_INLINE I16 Twice(I16 value) { return hn::SaturatedAdd(value, value); }

HWY_INLINE I16 ExpNearZero(I16 x) {
  const I16 centre = Shorts(28918);
  const I16 t = hn::Add(x, Shorts(1 << 12));
  const I16 square = MulQ15(t, t);
  const I16 high_terms =
      hn::Add(hn::ShiftRight<2>(hn::Add(MulQ15(square, square), Shorts(2))), MulQ15(square, t));
  const I16 doubled = hn::Add(MulQ15(high_terms, Shorts(10923)), square);
  const I16 series = hn::Add(t, hn::ShiftRight<1>(hn::Add(doubled, Shorts(1))));
  return hn::SaturatedAdd(centre, MulQ15(centre, series));
}

// e^-|x|, for any x but zero.
HWY_INLINE I16 ExpOfDistance(I16 x, int integer_bits) {
  constexpr int16_t kFactors[] = {25520, 19875, 12055, 4435, 600, 11};
  const I16 negative = hn::Neg(hn::Abs(x));
  const int quarter_bit = 13 - integer_bits;
  const I16 rest = hn::Or(negative, Shorts(-(1 << quarter_bit)));
  const I16 quarters = hn::ShiftRightSame(hn::Sub(rest, negative), quarter_bit);
  I16 result = ExpNearZero(hn::ShiftLeftSame(rest, integer_bits));
  DARTER_UNROLL
  for (int bit = 0; bit < 6; ++bit) {
    result = hn::IfThenElse(hn::TestBit(quarters, Shorts(1 << bit)),
                            MulQ15(result, Shorts(kFactors[bit])), result);
  }
  return hn::IfThenElseZero(hn::Lt(quarters, Shorts(1 << 6)), result);
}

HWY_INLINE I16 TwoOverOnePlus(I16 x) {
  const I16 d = hn::Add(hn::ShiftRight<1>(x), Shorts(1 << 14));
  I16 estimate = hn::Add(Shorts(23130), MulQ15(d, Shorts(-15420)));
  DARTER_UNROLL
  for (int step = 0; step < 3; ++step) {
    const I16 error = hn::Sub(Shorts(1 << 13), MulQ15(d, estimate));
    estimate = hn::Add(estimate, hn::ShiftLeft<2>(MulQ15(estimate, error)));
  }
  return estimate;
}

void LogisticQ15(int integer_bits, int16_t* values, size_t count) {
  const auto logistic = [=](I16 x) {
    const I16 upper = Twice(TwoOverOnePlus(ExpOfDistance(x, integer_bits)));
    return hn::IfThenElse(hn::Eq(x, Shorts(0)), Shorts(1 << 14),
                          hn::IfNegativeThenElse(x, hn::Sub(Shorts(INT16_MAX), upper), upper));
  };
  MapVectors(count, values, logistic, values);
}

void TanhQ15(int integer_bits, int16_t* values, size_t count) {
  const auto tanh = [=](I16 x) {
    const I16 ratio = TwoOverOnePlus(ExpOfDistance(x, integer_bits + 1));
    const I16 magnitude = Twice(Twice(hn::Sub(ratio, Shorts(1 << 13))));
    return hn::IfThenZeroElse(hn::Eq(x, Shorts(0)),
                              hn::IfNegativeThenElse(x, hn::Neg(magnitude), magnitude));
  };
  MapVectors(count, values, tanh, values);
}

}  // namespace

constinit const GateKernels kGateKernels = {.logistic = LogisticInPlace,
                                            .tanh = TanhInPlace,
                                            .gated_tanh = GatedTanhs,
                                            .next_cell = NextCells,
                                            .rescale = RescaleInPlace,
                                            .logistic_q15 = LogisticQ15,
                                            .tanh_q15 = TanhQ15};

}  // namespace darter::cpu::DARTER_ISA
