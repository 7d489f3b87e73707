#pragma once

// Arithmetic in float64 on vectors of 32-bit lanes.

#include "cpu/kernels/simd/elements.h"

namespace darter::cpu::DARTER_ISA {

inline constexpr hn::ScalableTag<double> kF64;
inline constexpr hn::ScalableTag<uint64_t> kU64;
using F64 = hn::Vec<hn::ScalableTag<double>>;

HWY_INLINE F64 Doubles(double value) { return hn::Set(kF64, value); }

// Added to a number, it leaves the nearest integer in the low bits.
inline constexpr double kDoubleRounder = 0x1.8p52;

// Highway's portable conversion gives the largest float in place of an infinity.
template <typename Half>
HWY_INLINE hn::Vec<Half> FromDoubles(Half half, F64 doubles) {
  hn::Vec<Half> narrow = hn::DemoteTo(half, doubles);
#if HWY_TARGET == HWY_EMU128
  if constexpr (hwy::IsFloat<hn::TFromD<Half>>()) {
    for (int i = 0; i < kLanes / 2; ++i) narrow.raw[i] = static_cast<float>(doubles.raw[i]);
  }
#endif
  return narrow;
}

// function(vectors...), a half at a time, converted to the lanes of `tag`.
template <typename Tag, typename Function, typename... Vectors>
HWY_INLINE hn::Vec<Tag> InDoubles(Tag tag, const Function& function, Vectors... vectors) {
  constexpr hn::Half<Tag> kHalf;
  return hn::Combine(tag, FromDoubles(kHalf, function(hn::PromoteUpperTo(kF64, vectors)...)),
                     FromDoubles(kHalf, function(hn::PromoteLowerTo(kF64, vectors)...)));
}

}  // namespace darter::cpu::DARTER_ISA
