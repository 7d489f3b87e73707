// LOCAL_RESPONSE_NORMALIZATION divides each value by (bias + alpha * s)^beta, where s is the sum of
// the squares within `radius` channels of it.

#include <algorithm>
#include <cmath>

#include "ops/operands.h"

namespace darter::ops {
namespace {

Status Prepare(OpContext& node) {
  RETURN_IF_ERROR(RequireRank(node.input(0), 4, "the input"));
  RETURN_IF_ERROR(RequireType(node.output(0), DType::kFloat32, "the output"));
  const int32_t radius = node.options<LocalResponseNormalizationOptions>().radius;
  REQUIRE(radius >= 0, "radius {} must not be negative", radius);
  return node.SetShape(0, node.input(0).shape);
}

Status Eval(OpContext& node) {
  const auto options = node.options<LocalResponseNormalizationOptions>();
  const std::span<const float> input = node.input(0).flat<float>();
  const std::span<float> output = node.output(0).flat<float>();
  const int64_t channels = node.input(0).dim(3);
  for (int64_t pixel = 0; pixel < std::ssize(input); pixel += channels) {
    for (int64_t at = pixel; at < pixel + channels; ++at) {
      const int64_t end = std::min(at + options.radius + 1, pixel + channels);
      float squares = 0;
      for (int64_t i = std::max(at - options.radius, pixel); i < end; ++i) {
        squares += input[i] * input[i];
      }
      output[at] = input[at] * std::pow(options.bias + options.alpha * squares, -options.beta);
    }
  }
  return {};
}

}  // namespace

extern const Operator kLocalResponseNormalization = {.code = OpCode::kLocalResponseNormalization,
                                                     .types = {DType::kFloat32},
                                                     .prepare = Prepare,
                                                     .eval = Eval};

}  // namespace darter::ops
