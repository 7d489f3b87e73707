// Each lane transforms a row of its own, so there are no shuffles between loading and storing.

#include "cpu/kernels/fourier.h"

#include "cpu/kernels/simd/elements.h"

namespace darter::cpu::DARTER_ISA {
namespace {

constexpr hn::ScalableTag<double> kF64;
constexpr hn::Half<hn::ScalableTag<float>> kHalfF32;
constexpr size_t kRows = kLanes / 2;
using F64 = hn::Vec<hn::ScalableTag<double>>;

struct Numbers {
  F64 real;
  F64 imaginary;

  static HWY_INLINE Numbers Load(const float* pairs) {
    hn::Vec<decltype(kHalfF32)> parts[2];
    hn::LoadInterleaved2(kHalfF32, pairs, parts[0], parts[1]);
    return {hn::PromoteTo(kF64, parts[0]), hn::PromoteTo(kF64, parts[1])};
  }
  HWY_INLINE void Store(float* pairs) const {
    hn::StoreInterleaved2(hn::DemoteTo(kHalfF32, real), hn::DemoteTo(kHalfF32, imaginary), kHalfF32,
                          pairs);
  }

  HWY_INLINE Numbers operator+(Numbers other) const {
    return {hn::Add(real, other.real), hn::Add(imaginary, other.imaginary)};
  }
  HWY_INLINE Numbers operator-(Numbers other) const {
    return {hn::Sub(real, other.real), hn::Sub(imaginary, other.imaginary)};
  }
  HWY_INLINE Numbers operator*(const double* root) const {
    const F64 cosine = hn::Set(kF64, root[0]);
    const F64 sine = hn::Set(kF64, root[1]);
    return {hn::NegMulAdd(imaginary, sine, hn::Mul(real, cosine)),
            hn::MulAdd(real, sine, hn::Mul(imaginary, cosine))};
  }
  HWY_INLINE Numbers Halved() const {
    return {hn::Mul(real, hn::Set(kF64, 0.5)), hn::Mul(imaginary, hn::Set(kF64, 0.5))};
  }
  HWY_INLINE Numbers Conjugate() const { return {real, hn::Neg(imaginary)}; }
  HWY_INLINE Numbers OverI() const { return {imaginary, hn::Neg(real)}; }
};

// Of values in bit-reversed order. Each pass joins four transforms into one.
HWY_INLINE void Transform(const RealFftPlan& plan, Numbers* values) {
  const size_t count = plan.pairs;
  size_t done = 1;
  if (__builtin_ctzll(count) % 2 != 0) {
    for (Numbers* two = values; two < values + count; two += 2) {
      const Numbers first = two[0];
      two[0] = first + two[1];
      two[1] = first - two[1];
    }
    done = 2;
  }
  for (; done < count; done *= 4) {
    const size_t root_step = count / done;
    for (Numbers* group = values; group < values + count; group += 4 * done) {
      for (size_t i = 0; i < done; ++i) {
        const double* const root = plan.roots + i * root_step;
        const double* const squared = root + i * root_step;
        Numbers* const at = group + i;
        const Numbers a = at[0];
        const Numbers b = at[done] * squared;
        const Numbers c = at[2 * done];
        const Numbers d = at[3 * done] * squared;
        const Numbers even = (c + d) * root;
        const Numbers odd = ((c - d) * root).OverI();
        at[0] = (a + b) + even;
        at[done] = (a - b) + odd;
        at[2 * done] = (a + b) - even;
        at[3 * done] = (a - b) - odd;
      }
    }
  }
}

// Even samples were the real parts, and odd ones the imaginary parts.
HWY_INLINE void Untangle(const RealFftPlan& plan, const Numbers* values, float* bins) {
  const size_t count = plan.pairs;
  for (size_t k = 0; 2 * k <= count; ++k) {
    const Numbers mirrored = values[(count - k) & (count - 1)].Conjugate();
    const Numbers even = (values[k] + mirrored).Halved();
    const Numbers odd = (values[k] - mirrored).Halved().OverI() * (plan.roots + 2 * k);
    (even + odd).Store(bins + k * kLanes);
    (even - odd).Conjugate().Store(bins + (count - k) * kLanes);
  }
}

void RealFft(const RealFftPlan& shared_plan, const float* input, size_t rows, float* output,
             void* scratch) {
  constexpr size_t kPair = 2 * sizeof(float);
  const RealFftPlan plan = shared_plan;
  auto* const values = static_cast<Numbers*>(scratch);
  auto* const staged = reinterpret_cast<float*>(values + plan.pairs);  // [pair][row][part]
  const size_t samples = Least(plan.given, 2 * plan.pairs);
  for (size_t first = 0; first < rows; first += kRows) {
    const size_t present = Least(kRows, rows - first);
    for (size_t i = present < kRows ? 0 : samples / 2; i < plan.pairs; ++i) {
      hn::Store(hn::Zero(kF32), kF32, staged + i * kLanes);
    }
    for (size_t row = 0; row < present; ++row, input += plan.given) {
      float* pair = staged + 2 * row;
      for (size_t i = 0; i + 2 <= samples; i += 2, pair += kLanes) {
        __builtin_memcpy(pair, input + i, kPair);
      }
      if (samples % 2 != 0) *pair = input[samples - 1];
    }
    for (size_t i = 0; i < plan.pairs; ++i) {
      values[plan.slots[i]] = Numbers::Load(staged + i * kLanes);
    }
    Transform(plan, values);
    Untangle(plan, values, staged);
    for (size_t row = 0; row < present; ++row) {
      for (size_t i = 0; i <= plan.pairs; ++i, output += 2) {
        __builtin_memcpy(output, staged + i * kLanes + 2 * row, kPair);
      }
    }
  }
}

void ComplexAbs(const NoParams& /*params*/, const MapCall& call) {
  MapBlocks<kRows, 1, uint64_t, float>(call, [](const uint64_t* const* in, float* out) {
    const auto [real, imaginary] = Numbers::Load(reinterpret_cast<const float*>(in[0]));
    const F64 length = hn::Sqrt(hn::MulAdd(real, real, hn::Mul(imaginary, imaginary)));
    const auto infinite = hn::Or(hn::IsInf(real), hn::IsInf(imaginary));  // Even beside a NaN.
    hn::StoreU(hn::DemoteTo(kHalfF32, hn::IfThenElse(infinite, hn::Inf(kF64), length)), kHalfF32,
               out);
  });
}

}  // namespace

constinit const FourierKernels kFourierKernels = {
    .rows_at_once = kRows, .real_fft = RealFft, .complex_abs = {ComplexAbs, PerVector(18)}};

}  // namespace darter::cpu::DARTER_ISA
