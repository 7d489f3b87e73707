// FAKE_QUANT rounds floats to the levels of a quantized range, which is moved so that 0 is a level.

#include <cmath>

#include "ops/elementwise/unary.h"

namespace darter::ops {
namespace {

struct Levels {
  Bounds<float> range;
  float step;
};

Status Prepare(OpContext& node) {
  const auto options = node.options<FakeQuantOptions>();
  REQUIRE(options.num_bits >= 1 && options.num_bits <= 16, "num_bits must be from 1 to 16, not {}",
          options.num_bits);
  const Bounds<float> stored = {options.narrow_range ? 1.0F : 0.0F,
                                static_cast<float>((1 << options.num_bits) - 1)};
  const float step = (options.max - options.min) / (stored.high - stored.low);
  REQUIRE(step > 0 && std::isfinite(step), "min {} and max {} must bound at least two levels",
          options.min, options.max);
  const float zero = std::round(stored.Clamp(stored.low - options.min / step));
  RETURN_IF_ERROR(
      node.SetParams(Levels{{(stored.low - zero) * step, (stored.high - zero) * step}, step}));
  return PrepareUnary(node);
}

Status Eval(OpContext& node) {
  const auto& levels = node.params<Levels>();
  MapUnary<float>(node, [levels, steps = 1 / levels.step](float x) {
    const float low = levels.range.low;
    return std::round((levels.range.Clamp(x) - low) * steps) * levels.step + low;
  });
  return {};
}

}  // namespace

extern const Operator kFakeQuant =
    UnaryOperator(OpCode::kFakeQuant, {DType::kFloat32}, Prepare, Eval);

}  // namespace darter::ops
