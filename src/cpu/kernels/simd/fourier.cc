// Each lane transforms a row of its own, so there are no shuffles between loading and storing.

#include "cpu/kernels/fourier.h"

#include "cpu/kernels/simd/doubles.h"

namespace darter::cpu::DARTER_ISA {
namespace {

constexpr hn::Half<hn::ScalableTag<float>> kHalfF32;
constexpr size_t kRows = kLanes / 2;

struct Numbers {
  F64 real;
  F64 imaginary;

  static HWY_INLINE Numbers Load(const float* pairs) {
    hn::Vec<decltype(kHalfF32)> parts[2];
    hn::LoadInterleaved2(kHalfF32, pairs, parts[0], parts[1]);
    return {hn::PromoteTo(kF64, parts[0]), hn::PromoteTo(kF64, parts[1])};
  }
  HWY_INLINE void Store(float* pairs) const {
    hn::StoreInterleaved2(FromDoubles(kHalfF32, real), FromDoubles(kHalfF32, imaginary), kHalfF32,
                          pairs);
  }

  static HWY_INLINE Numbers Load(const double* pairs) {
    Numbers numbers;
    hn::LoadInterleaved2(kF64, pairs, numbers.real, numbers.imaginary);
    return numbers;
  }
  HWY_INLINE void Store(double* pairs) const {
    hn::StoreInterleaved2(real, imaginary, kF64, pairs);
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
  HWY_INLINE Numbers Times(double factor) const {
    return {hn::Mul(real, hn::Set(kF64, factor)), hn::Mul(imaginary, hn::Set(kF64, factor))};
  }
  HWY_INLINE Numbers Conjugate() const { return {real, hn::Neg(imaginary)}; }
  HWY_INLINE Numbers OverI() const { return {imaginary, hn::Neg(real)}; }
};

// Joins each kRadix transforms of `done` values into one, for an odd radix.
template <size_t kRadix>
HWY_INLINE void JoinOdd(const FftPlan& plan, size_t done, Numbers* values) {
  constexpr size_t kHalf = kRadix / 2;
  const size_t part_turn = 4 * plan.count / kRadix;
  const size_t root_step = part_turn / done;
  for (Numbers* group = values; group < values + plan.count; group += kRadix * done) {
    for (size_t i = 0; i < done; ++i) {
      Numbers* const at = group + i;
      const Numbers first = at[0];
      Numbers sums[kHalf];
      Numbers differences[kHalf];
      DARTER_UNROLL
      for (size_t j = 1; j <= kHalf; ++j) {
        const Numbers low = at[j * done] * (plan.roots + i * j * root_step);
        const Numbers high = at[(kRadix - j) * done] * (plan.roots + i * (kRadix - j) * root_step);
        sums[j - 1] = low + high;
        differences[j - 1] = (high - low).OverI();
        at[0] = at[0] + sums[j - 1];
      }
      DARTER_UNROLL
      for (size_t k = 1; k <= kHalf; ++k) {
        Numbers even = first;
        Numbers odd = {hn::Zero(kF64), hn::Zero(kF64)};
        DARTER_UNROLL
        for (size_t j = 1; j <= kHalf; ++j) {
          const double* const root = plan.roots + j * k % kRadix * part_turn;
          even = even + sums[j - 1].Times(root[0]);
          odd = odd + differences[j - 1].Times(root[1]);
        }
        at[k * done] = even + odd;
        at[(kRadix - k) * done] = even - odd;
      }
    }
  }
}

// Of values in the order of their slots. Each pass joins a few transforms into one.
HWY_NOINLINE void Transform(const FftPlan plan, Numbers* values) {
  const size_t count = plan.count;
  size_t done = 1;
  if (__builtin_ctzll(count) % 2 != 0) {
    for (Numbers* two = values; two < values + count; two += 2) {
      const Numbers first = two[0];
      two[0] = first + two[1];
      two[1] = first - two[1];
    }
    done = 2;
  }
  for (; count / done % 4 == 0; done *= 4) {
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
  for (; count / done % 3 == 0; done *= 3) JoinOdd<3>(plan, done, values);
  for (; done < count; done *= 5) JoinOdd<5>(plan, done, values);
}

// Lays up to kRows rows of `length` numbers side by side, as [pair][row][part], with zeros up to
// `pairs` and in the other rows.
template <typename T>
HWY_INLINE void Interleave(Lines<const T> lines, size_t rows, size_t length, size_t pairs,
                           T* staged) {
  const size_t filled = rows < kRows ? 0 : length / 2;
  __builtin_memset(staged + filled * kLanes, 0, (pairs - filled) * kLanes * sizeof(T));
  for (size_t row = 0; row < rows; ++row) {
    const T* const line = lines.first + row * lines.stride;
    T* pair = staged + 2 * row;
    for (size_t i = 0; i + 2 <= length; i += 2, pair += kLanes) {
      __builtin_memcpy(pair, line + i, 2 * sizeof(T));
    }
    if (length % 2 != 0) *pair = line[length - 1];
  }
}

template <typename T>
HWY_INLINE void Separate(const T* staged, size_t rows, size_t pairs, Lines<T> lines) {
  for (size_t row = 0; row < rows; ++row) {
    T* const line = lines.first + row * lines.stride;
    for (size_t i = 0; i < pairs; ++i) {
      __builtin_memcpy(line + 2 * i, staged + i * kLanes + 2 * row, 2 * sizeof(T));
    }
  }
}

// Even samples are taken as real parts, and odd ones as imaginary parts.
template <typename Bin>
void Forward(const FftPlan& shared_plan, Lines<const float> samples, size_t rows, Lines<Bin> bins,
             void* scratch) {
  const FftPlan plan = shared_plan;
  const size_t count = plan.count;
  auto* const values = static_cast<Numbers*>(scratch);
  auto* const given = reinterpret_cast<float*>(values + count);
  auto* const results = reinterpret_cast<Bin*>(values + count);
  for (size_t first = 0; first < rows; first += kRows) {
    const size_t present = Least(kRows, rows - first);
    Interleave<float>({samples.first + first * samples.stride, samples.stride}, present,
                      Least(samples.stride, 2 * count), count, given);
    for (size_t i = 0; i < count; ++i) values[plan.slots[i]] = Numbers::Load(given + i * kLanes);
    Transform(plan, values);
    for (size_t k = 0; 2 * k <= count; ++k) {
      const Numbers mirrored = values[k > 0 ? count - k : 0].Conjugate();
      const Numbers even = (values[k] + mirrored).Times(0.5);
      const Numbers odd = (values[k] - mirrored).Times(0.5).OverI() * (plan.roots + 2 * k);
      (even + odd).Store(results + k * kLanes);
      (even - odd).Conjugate().Store(results + (count - k) * kLanes);
    }
    Separate<Bin>(results, present, count + 1, {bins.first + first * bins.stride, bins.stride});
  }
}

// An inverse transform is a forward one between conjugates.
void Inverse(const FftPlan& plan, Lines<const double> bins, size_t rows, double scale,
             float* samples, void* scratch) {
  const size_t count = plan.count;
  auto* const values = static_cast<Numbers*>(scratch);
  auto* const given = reinterpret_cast<double*>(values + count);
  auto* const results = reinterpret_cast<float*>(values + count);
  for (size_t first = 0; first < rows; first += kRows) {
    const size_t present = Least(kRows, rows - first);
    Interleave<double>({bins.first + first * bins.stride, bins.stride}, present, 2 * count + 2,
                       count + 1, given);
    for (size_t k = 0; 2 * k <= count; ++k) {
      Numbers low = Numbers::Load(given + k * kLanes).Conjugate();
      Numbers high = Numbers::Load(given + (count - k) * kLanes);
      if (k == 0) low.imaginary = high.imaginary = hn::Zero(kF64);
      const Numbers odd = (low - high).OverI() * (plan.roots + 2 * k);
      values[plan.slots[k]] = low + high + odd;
      if (k > 0) values[plan.slots[count - k]] = (low + high - odd).Conjugate();
    }
    Transform(plan, values);
    for (size_t i = 0; i < count; ++i) {
      values[i].Conjugate().Times(scale).Store(results + i * kLanes);
    }
    Separate<float>(results, present, count, {samples + first * 2 * count, 2 * count});
  }
}

void Columns(const FftPlan& plan, Lines<double> plane, bool inverse, void* scratch) {
  auto* const values = static_cast<Numbers*>(scratch);
  for (double* top = plane.first; top < plane.first + plane.stride; top += kLanes) {
    for (size_t y = 0; y < plan.count; ++y) {
      const Numbers value = Numbers::Load(top + y * plane.stride);
      values[plan.slots[y]] = inverse ? value.Conjugate() : value;
    }
    Transform(plan, values);
    for (size_t y = 0; y < plan.count; ++y) {
      (inverse ? values[y].Conjugate() : values[y]).Store(top + y * plane.stride);
    }
  }
}

void ComplexAbs(const NoParams& /*params*/, const MapCall& call) {
  MapBlocks<kRows, 1, uint64_t, float>(call, [](const uint64_t* const* in, float* out) {
    const auto [real, imaginary] = Numbers::Load(reinterpret_cast<const float*>(in[0]));
    const F64 length = hn::Sqrt(hn::MulAdd(real, real, hn::Mul(imaginary, imaginary)));
    const auto infinite = hn::Or(hn::IsInf(real), hn::IsInf(imaginary));  // Even beside a NaN.
    hn::StoreU(FromDoubles(kHalfF32, hn::IfThenElse(infinite, hn::Inf(kF64), length)), kHalfF32,
               out);
  });
}

}  // namespace

constinit const FourierKernels kFourierKernels = {.rows_at_once = kRows,
                                                  .forward = Forward<float>,
                                                  .forward_wide = Forward<double>,
                                                  .inverse = Inverse,
                                                  .columns = Columns,
                                                  .complex_abs = {ComplexAbs, PerVector(18)}};

}  // namespace darter::cpu::DARTER_ISA
