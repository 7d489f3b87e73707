#include "ops/linear/float_activation.h"

#include <cmath>

#include "base/check.h"
#include "ops/activation.h"

namespace darter::ops {

Status RequireKnownActivation(Activation activation) {
  REQUIRE(activation <= Activation::kSignBit, "fused activation {} is unknown",
          static_cast<int>(activation));
  return {};
}

void Activate(Activation activation, std::span<float> values) {
  if (activation == Activation::kTanh) {
    for (float& value : values) value = std::tanh(value);
  } else if (activation == Activation::kSignBit) {
    for (float& value : values) value = std::signbit(value) ? 1 : 0;
  } else if (activation != Activation::kNone) {
    const Bounds<float> bounds = *FloatBounds(activation);
    for (float& value : values) value = bounds.Clamp(value);
  }
}

}  // namespace darter::ops
