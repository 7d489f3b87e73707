#include "ops/elementwise/fixed_math.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <initializer_list>
#include <limits>

namespace darter::ops {
namespace {

// Arithmetic on fractions that fill T. Values travel as int32.
template <typename T>
struct Fraction {
  static constexpr int kBits = std::numeric_limits<T>::digits;
  static constexpr int32_t kOne = std::numeric_limits<T>::max();

  static constexpr int32_t FromQ31(int32_t value) { return RoundingShiftRight(value, 31 - kBits); }
  static constexpr int32_t Mul(int32_t a, int32_t b) {
    return SaturateTo<T>((int64_t{a} * b + (int64_t{1} << (kBits - 1))) >> kBits);
  }
  static constexpr int32_t ShiftLeft(int32_t value, int shift) {
    return SaturateTo<T>(int64_t{value} << shift);
  }
  static constexpr int32_t Midpoint(int32_t a, int32_t b) {
    const int64_t sum = int64_t{a} + b;
    return static_cast<int32_t>((sum + (sum < 0 ? -1 : 1)) / 2);
  }

  // For x in [-1/4, 0): the series about -1/8, up to its fourth power.
  static int32_t ExpNearZero(int32_t x) {
    constexpr int32_t kExpOfCentre = FromQ31(1895147668);
    constexpr int32_t kThird = FromQ31(715827883);
    const int32_t t = x + (1 << (kBits - 3));
    const int32_t square = Mul(t, t);
    const int32_t high_terms = RoundingShiftRight(Mul(square, square), 2) + Mul(square, t);
    const int32_t series = t + RoundingShiftRight(Mul(high_terms, kThird) + square, 1);
    return SaturateTo<T>(int64_t{kExpOfCentre} + Mul(kExpOfCentre, series));
  }

  // Splits x <= 0 into a rest in [-1/4, 0) and whole quarters, each bit of which is one factor.
  static int32_t Exp(int32_t x, int integer_bits) {
    if (x == 0) return kOne;
    const int quarter_bit = kBits - integer_bits - 2;
    const int32_t rest = (x & ((1 << quarter_bit) - 1)) - (1 << quarter_bit);
    int32_t quarters = (rest - x) >> quarter_bit;
    int32_t result = ExpNearZero(ShiftLeft(rest, integer_bits));
    // e^-1/4, e^-1/2, e^-1 and so on up to e^-16.
    for (const int32_t factor :
         {1672461947, 1302514674, 790015084, 290630308, 39332535, 720401, 242}) {
      if ((quarters & 1) != 0) result = Mul(result, FromQ31(factor));
      quarters >>= 1;
    }
    return quarters == 0 ? result : 0;
  }

  static constexpr int32_t kOneInQ2 = 1 << (kBits - 2);

  // 2 / (1 + x) with two integer bits: three Newton steps from the line 48/17 - 32/17 d.
  static int32_t TwoOverOnePlus(int32_t x) {
    const int32_t d = Midpoint(x, kOne);
    int32_t estimate = FromQ31(1515870810) + Mul(d, FromQ31(-1010580540));
    for (int step = 0; step < 3; ++step) {
      estimate += ShiftLeft(Mul(estimate, kOneInQ2 - Mul(d, estimate)), 2);
    }
    return estimate;
  }
  static int32_t OneOverOnePlus(int32_t x) { return ShiftLeft(TwoOverOnePlus(x), 1); }
};

using Q15 = Fraction<int16_t>;
using Q31 = Fraction<int32_t>;

constexpr int32_t kSqrtHalf = 1518500250;

int BitWidth(int64_t x) { return static_cast<int>(std::bit_width(static_cast<uint64_t>(x))); }

}  // namespace

int32_t ExpOfNonPositive(int32_t x, int integer_bits) { return Q31::Exp(x, integer_bits); }

int16_t LogisticQ15(int16_t x, int integer_bits) {
  if (x == 0) return 1 << 14;
  const int32_t upper = Q15::OneOverOnePlus(Q15::Exp(-std::abs(x), integer_bits));
  return static_cast<int16_t>(x > 0 ? upper : Q15::kOne - upper);
}

int16_t TanhQ15(int16_t x, int integer_bits) {
  if (x == 0) return 0;
  // tanh |x| = 2 / (1 + e^-2|x|) - 1, and reading one more integer bit doubles x.
  const int32_t ratio = Q15::TwoOverOnePlus(Q15::Exp(-std::abs(x), integer_bits + 1));
  const int32_t magnitude = Q15::ShiftLeft(ratio - Q15::kOneInQ2, 2);
  return static_cast<int16_t>(x > 0 ? magnitude : -magnitude);
}

Multiplier Reciprocal(int64_t x) {
  const int width = BitWidth(x);
  const uint64_t below_leading_one = static_cast<uint64_t>(x) << (64 - width) << 1;
  return {.mantissa = Q31::OneOverOnePlus(static_cast<int32_t>(below_leading_one >> 33)),
          .exponent = 1 - width};
}

Multiplier InverseSqrt(int64_t x) {
  if (x <= 1) return {.mantissa = Q31::kOne, .exponent = 0};
  // Powers of four bring x into [2^27, 2^29), where it is read as twice a Q3.28 number.
  const int fours = (BitWidth(x) - 28) >> 1;
  const auto scaled = static_cast<int32_t>(fours > 0 ? x >> (2 * fours) : x << (-2 * fours));
  const int32_t half = RoundingShiftRight(scaled >> 1, 1);
  int32_t estimate = 1 << 28;
  for (int step = 0; step < 5; ++step) {
    const int32_t cube = Q31::ShiftLeft(Q31::Mul(Q31::Mul(estimate, estimate), estimate), 6);
    estimate = Q31::ShiftLeft(Q31::Mul(3 << 27, estimate) - Q31::Mul(half, cube), 3);
  }
  const int32_t mantissa = Q31::Mul(estimate, kSqrtHalf);
  const int exponent = -11 - fours;
  return {.mantissa = mantissa << std::max(exponent, 0), .exponent = std::min(exponent, 0)};
}

int32_t LogOfAtLeastOne(int64_t x) {
  constexpr int32_t kLog2 = 1488522236;
  constexpr int32_t kCentre = 1805811301;  // 2^-1/4.
  constexpr int kPowerBits = 25;           // Powers of two are counted in Q6.25.
  constexpr int32_t kQuarter = 1 << (kPowerBits - 2);

  // x = r / kCentre * 2^power with r in [2^-1/2, 1], found on whole and on half octaves.
  const int dropped = std::max(BitWidth(x) - 31, 0);
  const auto z = static_cast<int32_t>(x >> dropped);
  const int width = BitWidth(z);
  const int lowered_width = BitWidth(Q31::Mul(z, kSqrtHalf));
  const int32_t r = std::min(Q31::ShiftLeft(Q31::Mul(z << (31 - width), kSqrtHalf), 1),
                             Q31::ShiftLeft(z, 31 - lowered_width));
  const int32_t power = std::max(((width + dropped - 20) << kPowerBits) + kQuarter,
                                 ((lowered_width + dropped - 19) << kPowerBits) - kQuarter);

  // A rational function gives ln(r / kCentre).
  const int32_t q = 2 * (r - kCentre);
  const int32_t square = Q31::Mul(q, q);
  const int32_t numerator = Q31::Mul(q, r) + Q31::Mul(Q31::Mul(q, square), 117049297);
  const int32_t denominator_less_one =
      Q31::Mul(Q31::Midpoint(r, kCentre), 1057819769 + q + Q31::Mul(127690142, square)) +
      Q31::Mul(638450708, q);
  const int32_t log_of_rest =
      Q31::Mul(RoundingShiftRight(numerator, 6), Q31::OneOverOnePlus(denominator_less_one));
  return Q31::ShiftLeft(Q31::Mul(power, kLog2) + log_of_rest, 1);
}

std::optional<int> PowerOfTwoExponent(float scale) {
  if (scale <= 0) return std::nullopt;
  const double octaves = std::log2(double{scale});
  const double nearest = std::round(octaves);
  if (std::abs(octaves - nearest) < 1e-3) return static_cast<int>(nearest);
  return std::nullopt;
}

}  // namespace darter::ops
