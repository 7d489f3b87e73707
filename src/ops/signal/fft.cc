#include "ops/signal/fft.h"

#include <cmath>
#include <limits>
#include <numbers>
#include <type_traits>

#include "base/check.h"

namespace darter::ops {
namespace {

constexpr int32_t kMaxLength = 1 << 24;

// A fixed-point T is a fraction from -1 to 1. Sums wrap around, and products round ties upward.
template <typename T>
using Wide = std::conditional_t<std::is_integral_v<T>, int64_t, T>;

template <typename T>
Complex<T> Narrow(Wide<T> real, Wide<T> imag) {
  return {static_cast<T>(real), static_cast<T>(imag)};
}

template <typename T>
Complex<T> RoundProduct(Wide<T> real, Wide<T> imag) {
  if constexpr (std::is_integral_v<T>) {
    constexpr int kBits = std::numeric_limits<T>::digits;
    constexpr int64_t kHalf = int64_t{1} << (kBits - 1);
    return Narrow<T>((real + kHalf) >> kBits, (imag + kHalf) >> kBits);
  } else {
    return {real, imag};
  }
}

template <typename T>
Complex<T> operator+(Complex<T> a, Complex<T> b) {
  return Narrow<T>(Wide<T>{a.real} + b.real, Wide<T>{a.imaginary} + b.imaginary);
}

template <typename T>
Complex<T> operator-(Complex<T> a, Complex<T> b) {
  return Narrow<T>(Wide<T>{a.real} - b.real, Wide<T>{a.imaginary} - b.imaginary);
}

template <typename T>
Complex<T> operator*(Complex<T> a, Complex<T> b) {
  const Wide<T> real = a.real;
  const Wide<T> imag = a.imaginary;
  return RoundProduct<T>(real * b.real - imag * b.imaginary, real * b.imaginary + imag * b.real);
}

template <typename T>
Complex<T> operator*(Complex<T> a, T factor) {
  return RoundProduct<T>(Wide<T>{a.real} * factor, Wide<T>{a.imaginary} * factor);
}

template <typename T>
Complex<T> Conjugate(Complex<T> a) {
  return Narrow<T>(a.real, -Wide<T>{a.imaginary});
}

template <typename T>
Complex<T> TimesI(Complex<T> a) {
  return Narrow<T>(-Wide<T>{a.imaginary}, a.real);
}

template <typename T>
Complex<T> Halve(Wide<T> real, Wide<T> imag) {
  if constexpr (std::is_integral_v<T>) {
    return Narrow<T>(real >> 1, imag >> 1);
  } else {
    return {real / 2, imag / 2};
  }
}

// Makes room in fixed point for a sum of kTerms values.
template <int kTerms, typename T>
Complex<T> Shrink(Complex<T> a) {
  if constexpr (std::is_integral_v<T>) {
    return a * static_cast<T>(std::numeric_limits<T>::max() / kTerms);
  } else {
    return a;
  }
}

template <typename T>
Complex<T> Root(double forward_angle, FftDirection direction) {
  const auto [real, imag] =
      OnUnitCircle(direction == FftDirection::kForward ? forward_angle : -forward_angle);
  if constexpr (std::is_integral_v<T>) {
    constexpr double kOne = std::numeric_limits<T>::max();
    return {static_cast<T>(std::floor(0.5 + kOne * real)),
            static_cast<T>(std::floor(0.5 + kOne * imag))};
  } else {
    return {static_cast<T>(real), static_cast<T>(imag)};
  }
}

// The factors of a length, in the order in which it is split. Fixed-point results depend on it.
struct Radices {
  uint8_t values[32];
  int count = 0;
  int32_t rest;

  explicit Radices(int32_t length) : rest(length) {
    for (const uint8_t radix : {4, 2, 3, 5}) {
      for (; rest % radix == 0; rest /= radix) values[count++] = radix;
    }
  }
};

// A transform of kRadix values. roots[i * step] is the i-th root of unity of that order.
template <int kRadix, typename T>
void Butterfly(Complex<T> (&x)[kRadix], const Complex<T>* roots, int32_t step, bool inverse) {
  const Complex<T> first = x[0];
  const auto set_pair = [&](int plus, int minus, Complex<T> even, Complex<T> odd) {
    x[plus] = even + odd;
    x[minus] = even - odd;
  };
  if constexpr (kRadix == 2) {
    set_pair(0, 1, first, x[1]);
  } else if constexpr (kRadix == 3) {
    const Complex<T> sum = x[1] + x[2];
    x[0] = first + sum;
    set_pair(1, 2, first - Halve<T>(sum.real, sum.imaginary),
             TimesI((x[1] - x[2]) * roots[step].imaginary));
  } else if constexpr (kRadix == 4) {
    const Complex<T> difference = first - x[2];
    const Complex<T> turned = TimesI(inverse ? x[1] - x[3] : x[3] - x[1]);
    set_pair(0, 2, first + x[2], x[1] + x[3]);
    set_pair(1, 3, difference, turned);
  } else {
    const Complex<T> one = roots[step];
    const Complex<T> two = roots[2 * step];
    const Complex<T> sums[] = {x[1] + x[4], x[2] + x[3]};
    const Complex<T> differences[] = {x[1] - x[4], x[2] - x[3]};
    x[0] = first + sums[0] + sums[1];
    set_pair(1, 4, first + sums[0] * one.real + sums[1] * two.real,
             TimesI(differences[0] * one.imaginary + differences[1] * two.imaginary));
    set_pair(2, 3, first + sums[0] * two.real + sums[1] * one.real,
             TimesI(differences[0] * two.imaginary - differences[1] * one.imaginary));
  }
}

// Merges each kRadix neighbouring transforms of length `part` into one.
template <int kRadix, typename T>
void MergeParts(Complex<T>* values, std::span<const Complex<T>> roots, int32_t part, bool inverse) {
  const auto length = static_cast<int32_t>(roots.size());
  const int32_t root_step = length / (kRadix * part);
  for (int32_t bin = 0; bin < part; ++bin) {
    Complex<T> twiddles[kRadix];
    for (int i = 1; i < kRadix; ++i) twiddles[i] = roots[i * bin * root_step];
    for (int32_t start = bin; start < length; start += kRadix * part) {
      Complex<T> x[kRadix];
      x[0] = Shrink<kRadix>(values[start]);
      for (int i = 1; i < kRadix; ++i) {
        x[i] = Shrink<kRadix>(values[start + i * part]) * twiddles[i];
      }
      Butterfly(x, roots.data(), length / kRadix, inverse);
      for (int i = 0; i < kRadix; ++i) values[start + i * part] = x[i];
    }
  }
}

Status CheckLength(int32_t length) {
  REQUIRE(length > 0, "the FFT length must be positive, not {}", length);
  if (length <= kMaxLength && Radices(length).rest == 1) return {};
  return Unsupported("FFT length {} must be at most {}, with no prime factor above 5", length,
                     kMaxLength);
}

}  // namespace

template <typename T>
Result<ComplexFft<T>> ComplexFft<T>::Plan(OpContext& node, int32_t length, FftDirection direction) {
  RETURN_IF_ERROR(CheckLength(length));
  ComplexFft plan;
  plan.direction_ = direction;
  ASSIGN_OR_RETURN(plan.slots_, node.NewArray<int32_t>(length));
  ASSIGN_OR_RETURN(plan.roots_, node.NewArray<Complex<T>>(length));
  const Radices radices(length);
  for (int32_t i = 0; i < length; ++i) {
    plan.roots_[i] = Root<T>(-2 * std::numbers::pi * i / length, direction);
    int32_t digits = i;  // Reversed, they give the slot.
    for (const int32_t radix : std::span(radices.values, radices.count)) {
      plan.slots_[i] = plan.slots_[i] * radix + digits % radix;
      digits /= radix;
    }
  }
  return plan;
}

template <typename T>
void ComplexFft<T>::Run(Complex<T>* values) const {
  static constexpr decltype(&MergeParts<2, T>) kMergers[] = {MergeParts<2, T>, MergeParts<3, T>,
                                                             MergeParts<4, T>, MergeParts<5, T>};
  const Radices radices(length());
  int32_t part = 1;
  for (int i = radices.count - 1; i >= 0; part *= radices.values[i--]) {
    kMergers[radices.values[i] - 2](values, roots_, part, direction_ == FftDirection::kInverse);
  }
}

template <typename T>
Result<RealFft<T>> RealFft<T>::Plan(OpContext& node, int32_t length, FftDirection direction) {
  RETURN_IF_ERROR(CheckLength(length));
  RealFft plan;
  plan.length_ = length;
  if (length == 1) return plan;
  if (length % 2 != 0) return Unsupported("FFT length {} must be even", length);
  const int32_t half = length / 2;
  ASSIGN_OR_RETURN(plan.pairs_, ComplexFft<T>::Plan(node, half, direction));
  ASSIGN_OR_RETURN(plan.twists_, node.NewArray<Complex<T>>(half / 2 + 1));
  for (int32_t i = 0; i <= half / 2; ++i) {
    plan.twists_[i] = Root<T>(-std::numbers::pi * (static_cast<double>(i) / half + 0.5), direction);
  }
  return plan;
}

// Bins i and half - i of the pairs' transform hold bin i of both the even and the odd samples.
template <typename T>
void RealFft<T>::Forward(const T* samples, Complex<T>* spectrum) const {
  const int32_t half = length_ / 2;
  spectrum[0] = {samples[0], 0};
  if (half == 0) return;
  for (int32_t i = 0; i < half; ++i) {
    spectrum[pairs_.slot(i)] = {samples[2 * i], samples[2 * i + 1]};
  }
  pairs_.Run(spectrum);
  const Complex<T> totals = Shrink<2>(spectrum[0]);
  spectrum[0] = Narrow<T>(Wide<T>{totals.real} + totals.imaginary, 0);
  spectrum[half] = Narrow<T>(Wide<T>{totals.real} - totals.imaginary, 0);
  for (int32_t i = 1; i <= half / 2; ++i) {
    const Complex<T> low = Shrink<2>(spectrum[i]);
    const Complex<T> high = Shrink<2>(Conjugate(spectrum[half - i]));
    const Complex<T> even = low + high;
    const Complex<T> odd = (low - high) * twists_[i];
    spectrum[i] = Halve<T>(Wide<T>{even.real} + odd.real, Wide<T>{even.imaginary} + odd.imaginary);
    spectrum[half - i] =
        Halve<T>(Wide<T>{even.real} - odd.real, Wide<T>{odd.imaginary} - even.imaginary);
  }
}

template <typename T>
void RealFft<T>::Inverse(const Complex<T>* spectrum, T* samples) const {
  const int32_t half = length_ / 2;
  const Wide<T> constant = spectrum[0].real;
  samples[0] = spectrum[0].real;
  if (half == 0) return;
  auto* pairs = reinterpret_cast<Complex<T>*>(samples);
  pairs[0] = Shrink<2>(Narrow<T>(constant + spectrum[half].real, constant - spectrum[half].real));
  for (int32_t i = 1; i <= half / 2; ++i) {
    const Complex<T> low = Shrink<2>(spectrum[i]);
    const Complex<T> high = Shrink<2>(Conjugate(spectrum[half - i]));
    const Complex<T> odd = (low - high) * twists_[i];
    pairs[pairs_.slot(i)] = low + high + odd;
    pairs[pairs_.slot(half - i)] = Conjugate(low + high - odd);
  }
  pairs_.Run(pairs);
}

template class ComplexFft<double>;
template class RealFft<double>;
template class RealFft<float>;
template class RealFft<int32_t>;
template class RealFft<int16_t>;

}  // namespace darter::ops
