#include "cpu/kernels/float_map.h"

#include "cpu/kernels/simd/curves.h"
#include "cpu/kernels/simd/elements.h"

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

template <typename Function>
HWY_INLINE void MapBatches(const MapCall& call, const Function& function) {
  // Out of line, so that the tail does not carry a second copy.
  const auto map = [&](const float* input, size_t count, float* output) __attribute__((noinline)) {
    for (size_t at = 0; at < count; at += kBatchVectors * kLanes) {
      MapBatch(input + at, output + at, function);
    }
  };
  const auto* input = static_cast<const float*>(call.inputs[0]);
  auto* output = static_cast<float*>(call.output);
  const size_t rest = call.count % (kBatchVectors * kLanes);
  const size_t whole = call.count - rest;
  map(input, whole, output);
  ForEachBlock<kBatchVectors * kLanes>(
      {input + whole}, rest, output + whole,
      [&](const float* const* in, float* out) { map(in[0], rest, out); });
}

template <auto kFunction>
void Curve(const NoParams& /*params*/, const MapCall& call) {
  MapBatches(call, [](const FullBatch& xs) DARTER_INLINE_LAMBDA { return kFunction(xs); });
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
  const auto apply = [&](const auto& exponent) DARTER_INLINE_LAMBDA {
    MapBatches(call, [exponent](const FullBatch& xs) DARTER_INLINE_LAMBDA {
      return Each([](F32 x, F32 divisor) { return Divide(x, divisor); }, xs,
                  OnePlusExp(Each(exponent, xs)));
    });
  };
  if (gate.cubic == 0) return apply([gate](F32 x) { return hn::Mul(x, Floats(-gate.linear)); });
  apply([gate](F32 x) {
    return hn::Mul(x, hn::MulAdd(hn::Mul(x, x), Floats(-gate.cubic), Floats(-gate.linear)));
  });
}

// The sine or cosine, as plus or minus the sine of what is left after some half turns. Those are
// taken away in float64, which is exact enough for angles up to 2^24.
template <bool kCosine>
HWY_INLINE F32 Wave(F32 x) {
  if (!hn::AllTrue(kF32, hn::Lt(hn::Abs(x), Floats(0x1p24F)))) [[unlikely]] {
    HWY_ALIGN float lanes[kLanes];
    hn::Store(x, kF32, lanes);
    for (float& lane : lanes) lane = kCosine ? __builtin_cosf(lane) : __builtin_sinf(lane);
    return hn::Load(kF32, lanes);
  }
  constexpr hn::ScalableTag<double> kF64;
  const auto rest = [&](auto angle) DARTER_INLINE_LAMBDA {
    const auto offset = hn::Set(kF64, kCosine ? 0.5 : 0);
    const auto rounder = hn::Set(kF64, 0x1.8p52);
    const auto biased =
        hn::Add(hn::MulAdd(angle, hn::Set(kF64, 0.3183098861837907), offset), rounder);
    const auto turns = hn::Sub(hn::Sub(biased, rounder), offset);
    // The first part of pi is short, so that its multiples are exact.
    const auto left = hn::NegMulAdd(turns, hn::Set(kF64, 0x1.110b4611a6263p-25),
                                    hn::NegMulAdd(turns, hn::Set(kF64, 0x1.921fb5p1), angle));
    const auto sign = hn::ShiftLeft<63>(hn::BitCast(hn::ScalableTag<uint64_t>(), biased));
    return hn::DemoteTo(hn::Half<hn::ScalableTag<float>>(), hn::Xor(left, hn::BitCast(kF64, sign)));
  };
  const F32 r =
      hn::Combine(kF32, rest(hn::PromoteUpperTo(kF64, x)), rest(hn::PromoteLowerTo(kF64, x)));
  const F32 square = hn::Mul(r, r);
  // The series, for |r| <= pi / 2.
  const F32 tail = Horner(Batch<1>{{square}}, -1.0F / 6, 1.0F / 120, -1.0F / 5040, 1.0F / 362880,
                          -1.0F / 39916800, 1.0F / 6227020800.0F)
                       .vectors[0];
  return hn::CopySign(hn::MulAdd(hn::Mul(r, square), tail, r), r);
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
    .log = {Curve<Log<FullBatch>>, PerVector(14)},
    .sin = {Plain<Wave<false>>, PerVector(14)},
    .cos = {Plain<Wave<true>>, PerVector(14)},
    .logistic = {Curve<Logistic<FullBatch>>, PerVector(9)},
    .tanh = {Curve<Tanh<FullBatch>>, PerVector(10)},
    .elu = {Curve<Elu<FullBatch>>, PerVector(8)},
    .gelu = {Curve<Gelu<FullBatch>>, PerVector(15)},
    .hard_swish = {Plain<HardSwish>, PerVector(1.5)},
    .clamp = {Clamped<1, Same>, PerVector(1.2)},
    .leaky_relu = {LeakyRelu, PerVector(1.5)},
    .divide_by = {DivideBy, PerVector(4)},
    .gate = {ApplyGate, PerVector(11)},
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
