#include "cpu/kernels/float_map.h"

#include "cpu/kernels/simd/curves.h"
#include "cpu/kernels/simd/elements.h"
#include "cpu/kernels/simd/powers.h"
#include "cpu/kernels/simd/waves.h"

namespace darter::cpu::DARTER_ISA {
namespace {

template <size_t kInputs, typename Function>
HWY_INLINE void MapFloats(const MapCall& call, const Function& function) {
  MapLanes<kInputs, float, float, 2>(call, function);
}

template <auto kFunction>
void Plain(const NoParams& /*params*/, const MapCall& call) {
  MapFloats<1>(call, [](F32 x) DARTER_INLINE_LAMBDA { return kFunction(x); });
}

using FullBatch = Batch<kBatchVectors>;
using LongBatch = Batch<6>;  // For the longest chains of steps.

template <size_t kVectors = kBatchVectors, typename Function>
HWY_INLINE void MapBatches(const MapCall& call, const Function& function) {
  // Out of line, so that the tail does not carry a second copy.
  const auto map = [&](const float* input, size_t count, float* output) __attribute__((noinline)) {
    for (size_t at = 0; at < count; at += kVectors * kLanes) {
      MapBatch<kVectors>(input + at, output + at, function);
    }
  };
  const auto* input = static_cast<const float*>(call.inputs[0]);
  auto* output = static_cast<float*>(call.output);
  const size_t rest = call.count % (kVectors * kLanes);
  const size_t whole = call.count - rest;
  map(input, whole, output);
  ForEachBlock<kVectors * kLanes>(
      {input + whole}, rest, output + whole,
      [&](const float* const* in, float* out) { map(in[0], rest, out); });
}

template <auto kFunction>
void Curve(const NoParams& /*params*/, const MapCall& call) {
  constexpr size_t kVectors = sizeof(kFunction({})) / sizeof(F32);
  MapBatches<kVectors>(call, [](const auto& xs) DARTER_INLINE_LAMBDA { return kFunction(xs); });
}

template <size_t kInputs, auto kFunction>
void Clamped(const ops::Bounds<float>& bounds, const MapCall& call) {
  const F32 low = Floats(bounds.low);
  const F32 high = Floats(bounds.high);
  MapFloats<kInputs>(call, [&](auto... x) DARTER_INLINE_LAMBDA {
    return ClampAbove(ClampBelow(kFunction(x...), low), high);
  });
}

void LeakyRelu(const float& alpha, const MapCall& call) {
  MapFloats<1>(call, [slope = Floats(alpha)](F32 x) {
    return hn::IfThenElse(hn::Gt(x, Floats(0)), x, hn::Mul(x, slope));
  });
}

void DivideBy(const float& divisor, const MapCall& call) {
  MapFloats<1>(call, [by = Floats(divisor)](F32 x) { return Divide(x, by); });
}

void ApplyGate(const Gate& gate, const MapCall& call) {
  const auto apply = [&](const auto& argument) DARTER_INLINE_LAMBDA {
    MapBatches(call, [argument](const FullBatch& xs) DARTER_INLINE_LAMBDA {
      return Each([](F32 x, F32 divisor) { return Divide(x, divisor); }, xs,
                  OneOverLogistic(Each(argument, xs)));
    });
  };
  if (gate.cubic == 0 && gate.linear == 1) return apply([](F32 x) { return x; });
  if (gate.cubic == 0) return apply([gate](F32 x) { return hn::Mul(x, Floats(gate.linear)); });
  apply([gate](F32 x) {
    return hn::Mul(x, hn::MulAdd(hn::Mul(x, x), Floats(gate.cubic), Floats(gate.linear)));
  });
}

void Raise(const NoParams& /*params*/, const MapCall& call) {
  MapLanes<2, float, float>(call, [](F32 x, F32 y) DARTER_INLINE_LAMBDA { return Power(x, y); });
}

void RaiseToWhole(const int32_t& exponent, const MapCall& call) {
  MapFloats<1>(call, [exponent](F32 x) DARTER_INLINE_LAMBDA { return WholePower(x, exponent); });
}

HWY_INLINE F32 Same(F32 x) { return x; }
HWY_INLINE F32 Abs(F32 x) { return hn::Abs(x); }
HWY_INLINE F32 Neg(F32 x) { return hn::Neg(x); }
HWY_INLINE F32 Square(F32 x) { return hn::Mul(x, x); }
HWY_INLINE F32 Sqrt(F32 x) { return hn::Sqrt(x); }
HWY_INLINE F32 Rsqrt(F32 x) { return Divide(Floats(1), hn::Sqrt(x)); }
HWY_INLINE F32 Floor(F32 x) { return hn::Floor(x); }
HWY_INLINE F32 Ceil(F32 x) { return hn::Ceil(x); }
HWY_INLINE F32 Round(F32 x) { return hn::Round(x); }

HWY_INLINE F32 Add(F32 a, F32 b) { return hn::Add(a, b); }
HWY_INLINE F32 Sub(F32 a, F32 b) { return hn::Sub(a, b); }
HWY_INLINE F32 Mul(F32 a, F32 b) { return hn::Mul(a, b); }
HWY_INLINE F32 Div(F32 a, F32 b) { return Divide(a, b); }
HWY_INLINE F32 SquaredDifference(F32 a, F32 b) { return Square(hn::Sub(a, b)); }
// Unlike PRelu, it keeps minus zero from an infinite slope.
HWY_INLINE F32 Sloped(F32 x, F32 slope) {
  return hn::IfThenElse(hn::Ge(x, Floats(0)), x, hn::Mul(x, slope));
}
HWY_INLINE F32 MulThenAdd(F32 a, F32 b, F32 c) { return hn::Add(hn::Mul(a, b), c); }

}  // namespace

constinit const FloatMapKernels kFloatMapKernels = {
    .abs = {Plain<Abs>, PerVector(1.2)},
    .neg = {Plain<Neg>, PerVector(1.2)},
    .square = {Plain<Square>, PerVector(1.2)},
    .sqrt = {Plain<Sqrt>, PerVector(6)},
    .rsqrt = {Plain<Rsqrt>, PerVector(10)},
    .floor = {Plain<Floor>, PerVector(1.2)},
    .ceil = {Plain<Ceil>, PerVector(1.2)},
    .round = {Plain<Round>, PerVector(1.2)},
    .exp = {Curve<Exp<FullBatch>>, PerVector(8)},
    .log = {Curve<Log<FullBatch>>, PerVector(11)},
    .sin = {Curve<Wave<false, FullBatch>>, PerVector(9)},
    .cos = {Curve<Wave<true, FullBatch>>, PerVector(10)},
    .logistic = {Curve<Logistic<FullBatch>>, PerVector(9)},
    .tanh = {Curve<Tanh<FullBatch>>, PerVector(8)},
    .elu = {Curve<Elu<FullBatch>>, PerVector(8)},
    .gelu = {Curve<Gelu<LongBatch>>, PerVector(12)},
    .hard_swish = {Plain<HardSwish>, PerVector(1.5)},
    .clamp = {Clamped<1, Same>, PerVector(1.2)},
    .leaky_relu = {LeakyRelu, PerVector(1.5)},
    .divide_by = {DivideBy, PerVector(4)},
    .gate = {ApplyGate, PerVector(11)},
    .whole_power = {RaiseToWhole, PerVector(8)},
    .power = {Raise, PerVector(45)},
    .add = {Clamped<2, Add>, PerVector(1.6)},
    .sub = {Clamped<2, Sub>, PerVector(1.6)},
    .mul = {Clamped<2, Mul>, PerVector(1.6)},
    .div = {Clamped<2, Div>, PerVector(4)},
    .squared_difference = {Clamped<2, SquaredDifference>, PerVector(1.8)},
    .maximum = {Clamped<2, Larger<F32>>, PerVector(2)},
    .minimum = {Clamped<2, Smaller<F32>>, PerVector(2)},
    .prelu = {Clamped<2, Sloped>, PerVector(2)},
    .mul_add = {Clamped<3, MulThenAdd>, PerVector(2)},
};

}  // namespace darter::cpu::DARTER_ISA
