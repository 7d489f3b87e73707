#pragma once

#include "cpu/kernels/simd/lanes.h"

namespace darter::cpu::DARTER_ISA {

// A vector's worth of float16, widened.
HWY_INLINE F32 LoadHalves(const uint16_t* halves) {
  constexpr hn::Rebind<uint16_t, hn::ScalableTag<float>> kBits;
  constexpr hn::Rebind<hwy::float16_t, hn::ScalableTag<float>> kF16;
  const F32 values = hn::PromoteTo(kF32, hn::BitCast(kF16, hn::LoadU(kBits, halves)));
  if constexpr (HWY_TARGET_IS_NEON || kVectorBytes > 16) return values;
  // With no instruction for this, Highway takes the exponent of infinity and NaN as any other.
  const auto special = hn::Ge(hn::Abs(values), hn::Set(kF32, 65536));
  return hn::Or(values, hn::IfThenElseZero(special, hn::Inf(kF32)));
}

}  // namespace darter::cpu::DARTER_ISA
