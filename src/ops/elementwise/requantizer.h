#pragma once

#include <cmath>
#include <cstdint>

#include "base/fixed_point.h"
#include "darter/operator.h"
#include "ops/activation.h"

namespace darter::ops {

// The last step of quantized arithmetic: from an integer result to a stored value.
struct Requantizer {
  Multiplier multiplier{};
  int32_t zero_point = 0;
  Bounds<int32_t> bounds{};

  // `factor` is the size of the result's steps, in steps of the output.
  static Result<Requantizer> For(const Tensor& output, double factor,
                                 Activation activation = Activation::kNone);

  constexpr int32_t operator()(int32_t result) const { return Store(Rescale(result, multiplier)); }
  // For a result that is already in steps of the output.
  constexpr int32_t Store(int64_t steps) const {
    return static_cast<int32_t>(bounds.Clamp(steps + zero_point));
  }
};

// The stored value nearest to a real number of steps, ties away from zero. NaN counts as zero.
// The bounds and the zero point must be those of a type of 16 bits or fewer.
inline int32_t StoreRounded(float steps, int32_t zero_point, Bounds<int32_t> bounds) {
  constexpr float kJustUnderHalf = 0x1.fffffep-2F;
  const Bounds<float> reach = {static_cast<float>(bounds.low - zero_point),
                               static_cast<float>(bounds.high - zero_point)};
  const float bounded = std::isnan(steps) ? 0 : reach.Clamp(steps);
  return static_cast<int32_t>(bounded + std::copysign(kJustUnderHalf, bounded)) + zero_point;
}

// Checks that each operand of a unary or binary operator has one scale.
Status RequireQuantizedOperands(const OpContext& node);

// For operators that define their output's scale, as 1 / `steps`. A thousandth off is accepted.
Status RequireOutputQuantization(const Tensor& output, int32_t steps, int32_t zero_point);

// Checks that an int16 tensor has the zero point 0, on which its arithmetic relies.
Status RequireSymmetricIfInt16(const Tensor& tensor, const char* role);

}  // namespace darter::ops
