#pragma once

#include "base/fixed_point.h"
#include "cpu/kernels/simd/lanes.h"

namespace darter::cpu::DARTER_ISA {

HWY_INLINE I32 MulQ31(I32 value, I32 mantissa) {
  constexpr hn::ScalableTag<int64_t> kI64;
  const auto half = hn::Set(kI64, int64_t{1} << 30);
  const auto even = hn::ShiftLeft<1>(hn::Add(hn::MulEven(value, mantissa), half));
  const auto odd = hn::ShiftLeft<1>(hn::Add(hn::MulOdd(value, mantissa), half));
  return hn::InterleaveOdd(kI32, hn::BitCast(kI32, even), hn::BitCast(kI32, odd));
}

// Rescale of base/fixed_point.h, for a multiplier of mantissa * 2^(left - right - 31) with shifts
// from 0 to 31. Where the left shift saturates, the result is only as far out of 16-bit range.
class VectorMultiplier {
 public:
  HWY_INLINE VectorMultiplier(I32 mantissa, I32 left, I32 right)
      : mantissa_(mantissa),
        left_(hn::Min(left, hn::Set(kI32, 30))),  // A shift of 31 has room for no positive value.
        right_(right),
        highest_(hn::Shr(hn::Set(kI32, INT32_MAX), left_)),
        remainder_mask_(hn::Not(hn::Shl(hn::Set(kI32, -1), right))) {}
  HWY_INLINE explicit VectorMultiplier(Multiplier same)
      : VectorMultiplier(hn::Set(kI32, same.mantissa),
                         hn::Set(kI32, same.exponent > 0 ? same.exponent : 0),
                         hn::Set(kI32, same.exponent > 0 ? 0 : Least(-same.exponent, 31))) {}

  HWY_INLINE I32 operator()(I32 value) const {
    const I32 bounded = hn::Min(hn::Max(value, hn::Not(highest_)), highest_);
    return RoundingShiftRight(MulQ31(hn::Shl(bounded, left_), mantissa_));
  }

 private:
  HWY_INLINE I32 RoundingShiftRight(I32 value) const {
    const I32 threshold = hn::Sub(hn::ShiftRight<1>(remainder_mask_), hn::BroadcastSignBit(value));
    const auto rounds_up = hn::Gt(hn::And(value, remainder_mask_), threshold);
    return hn::Sub(hn::Shr(value, right_), hn::VecFromMask(kI32, rounds_up));
  }

  I32 mantissa_;
  I32 left_;
  I32 right_;
  I32 highest_;
  I32 remainder_mask_;
};

}  // namespace darter::cpu::DARTER_ISA
