#include <gtest/gtest.h>

#include <cmath>

#include "cpu/differential.h"

namespace darter::test {
namespace {

// Of an input that is `width` wider than the filter, and sometimes with a residual.
void CheckConvolution(Trial& t, const Shape& filter, int32_t width, int32_t stride_w) {
  constexpr DType kFloat = DType::kFloat32;
  const Conv2DOptions options{.padding = t.OneOf({Padding::kSame, Padding::kValid}),
                              .stride_w = stride_w,
                              .stride_h = t.Int(1, 2),
                              .activation = t.AnyActivation(),
                              .dilation_h = t.Int(1, 2)};
  const int32_t input =
      t.Input(kFloat, {t.Int(1, 2), 2 * filter[1] - 1 + t.Int(0, 3), filter[2] + width, filter[3]});
  const auto convolve = [&] {
    int32_t weights = t.Constant(t.OneOf({kFloat, DType::kFloat16}), filter,
                                 1 / std::sqrt(static_cast<float>(filter.elements(1, 4))));
    if (t.graph.info(weights).tensor.type != kFloat) {
      weights = t.Apply(OpCode::kDequantize, {weights}, t.Result(kFloat));
    }
    return t.graph.Apply(OpCode::kConv2D, {input, weights, t.Constant(kFloat, {filter[0]})},
                         options);
  };
  const int32_t first = convolve();
  t.ExpectAgreement(t.Chance() ? first : t.graph.Apply(OpCode::kAdd, {first, convolve()}),
                    OpCode::kConv2D);
}

TEST(CpuRowFilter, ToOneChannel) {
  ForSeeds(60, [](Trial& t) {
    const Shape filter = {1, t.Int(1, 4), t.Int(1, 7), t.Int(4, 40)};
    CheckConvolution(t, filter, t.OneOf({t.Int(20, 50), 300}), t.Int(1, 3));
  });
}

TEST(CpuRowFilter, WithManyTaps) {
  ForSeeds(40, [](Trial& t) {
    const Shape filter = {t.OneOf({4, 8, t.Int(4, 40)}), t.Int(1, 3), t.Int(5, 40), t.Int(4, 20)};
    CheckConvolution(t, filter, t.Int(80, 200), 1);
  });
}

}  // namespace
}  // namespace darter::test
