// HARD_SWISH is x times a gate that rises from 0 at -3 to 1 at 3.

#include <algorithm>

#include "ops/elementwise/unary.h"

namespace darter::ops {
namespace {

float HardSwish(float x) { return x * Bounds<float>{0, 6}.Clamp(x + 3) / 6; }

// 8-bit results are defined in 16-bit arithmetic, on inputs that are first shifted up by this.
constexpr int kInputShift = 7;

// x times the leading 16 bits of a multiplier's mantissa, ties upward.
int32_t TimesMantissa(int32_t x, Multiplier multiplier) {
  const auto mantissa = static_cast<int32_t>(WideMultiplier(multiplier).mantissa);
  return (x * mantissa + (1 << 14)) >> 15;
}

// In Q0.15. `to_ramp` takes -3 and 3 to the ends of int16.
int32_t Gate(int32_t x, Multiplier to_ramp) {
  int32_t ramp = 0;
  if (to_ramp.exponent > 0) {
    // One bit of the shift waits until after the product, so that only the result saturates.
    const int32_t raised = SaturateTo<int16_t>(int64_t{x} << std::min(to_ramp.exponent - 1, 16));
    ramp = SaturateTo<int16_t>(int64_t{TimesMantissa(raised, to_ramp)} * 2);
  } else {
    ramp = RoundingShiftRight(TimesMantissa(x, to_ramp), -to_ramp.exponent);
  }
  return (ramp + (1 << 15)) >> 1;
}

Status Prepare(OpContext& node) {
  if (!kByteTypes.contains(node.input(0).type)) return PrepareCurve(node, HardSwish);
  RETURN_IF_ERROR(PrepareUnary(node));
  RETURN_IF_ERROR(RequireQuantizedOperands(node));
  const Quantization& from = node.input(0).quantization;
  const float fine_scale = from.scale() / (1 << kInputShift);
  ASSIGN_OR_RETURN(
      const Requantizer output,
      Requantizer::For(node.output(0), fine_scale / node.output(0).quantization.scale()));
  // Sixteen bits cannot resolve an output that is finer still.
  if (output.multiplier.exponent > 0) return PrepareCurve(node, HardSwish);
  const Multiplier to_ramp = Multiplier::From(fine_scale / (3.0F / 32768));
  return SetByteRule(node, [&](int32_t stored) {
    const int32_t x = (stored - from.zero_point()) << kInputShift;
    const int32_t gated = Gate(x, to_ramp) * TimesMantissa(x, output.multiplier) / (1 << 15);
    return output.Store(RoundingShiftRight(gated, -output.multiplier.exponent));
  });
}

}  // namespace

extern const Operator kHardSwish =
    UnaryOperator(OpCode::kHardSwish, kRealTypes | kQuantizedTypes, Prepare, EvalCurve<HardSwish>);

}  // namespace darter::ops
