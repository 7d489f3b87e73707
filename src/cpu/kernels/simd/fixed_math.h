#pragma once

// Functions of ops/elementwise/fixed_math.h, for vectors.

#include "cpu/kernels/simd/elements.h"
#include "cpu/kernels/simd/rescale.h"

namespace darter::cpu::DARTER_ISA {

// The mantissa of ops::Reciprocal, for numbers shifted up until their top bit is set.
HWY_INLINE I32 Reciprocals(I32 normalized) {
  const I32 half = hn::And(hn::ShiftRight<1>(normalized), Ints(INT32_MAX));
  I32 estimate = hn::Add(Ints(1515870810), MulQ31(half, Ints(-1010580540)));
  for (int step = 0; step < 3; ++step) {
    const I32 error = hn::Sub(Ints(1 << 29), MulQ31(half, estimate));
    estimate = hn::Add(estimate, hn::ShiftLeft<2>(MulQ31(estimate, error)));
  }
  return hn::SaturatedAdd(estimate, estimate);
}

// ops::LogOfAtLeastOne, for numbers of `widths` bits that are shifted likewise.
HWY_INLINE I32 LogsOfAtLeastOne(I32 normalized, I32 widths) {
  const auto twice = [](I32 x) { return hn::SaturatedAdd(x, x); };
  const auto halved = [](I32 bits) { return hn::And(hn::ShiftRight<1>(bits), Ints(INT32_MAX)); };
  const I32 sqrt_half = Ints(1518500250);
  const I32 centre = Ints(1805811301);
  const I32 top = halved(normalized);
  const I32 spare = hn::Max(hn::Sub(Ints(31), widths), Ints(0));
  const auto in_upper_half =
      hn::Ge(MulQ31(hn::Shr(top, spare), sqrt_half), hn::Shr(Ints(1 << 30), spare));
  const I32 r =
      hn::Min(twice(MulQ31(top, sqrt_half)), hn::IfThenElse(in_upper_half, top, Ints(INT32_MAX)));
  const I32 power = hn::Add(hn::ShiftLeft<25>(hn::Sub(widths, Ints(20))),
                            hn::IfThenElse(in_upper_half, Ints(3 << 23), Ints(1 << 23)));

  const I32 q = hn::ShiftLeft<1>(hn::Sub(r, centre));
  const I32 square = MulQ31(q, q);
  const I32 numerator = hn::Add(MulQ31(q, r), MulQ31(MulQ31(q, square), Ints(117049297)));
  const I32 denominator_less_one =
      hn::Add(MulQ31(halved(hn::Add(hn::Add(r, centre), Ints(1))),
                     hn::Add(hn::Add(q, Ints(1057819769)), MulQ31(square, Ints(127690142)))),
              MulQ31(q, Ints(638450708)));
  const I32 log_of_rest = MulQ31(ShiftRightToNearest<6>(numerator),
                                 Reciprocals(hn::Xor(denominator_less_one, Ints(INT32_MIN))));
  return twice(hn::Add(MulQ31(power, Ints(1488522236)), log_of_rest));
}

}  // namespace darter::cpu::DARTER_ISA
