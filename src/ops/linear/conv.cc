// CONV_2D and DEPTHWISE_CONV_2D, which differ in how weights are laid out and channels grouped.

#include "ops/linear/conv.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "ops/linear/layer.h"

namespace darter::ops {
namespace {

// Calls visit(taps) for each output pixel. A tap has `tap_weights` weights.
template <typename Visitor>
void ForEachPixel(const Window& window, const Tensor& input, size_t tap_weights,
                  const Visitor& visit) {
  const size_t pixel = input.dim(3);
  const Offsets row = {input.dim(2) * pixel, window.x.size * tap_weights};
  Taps taps{.row_step = {window.y.dilation * row.input, row.weights},
            .column_step = {window.x.dilation * pixel, tap_weights}};
  for (int32_t y = 0; y < window.y.output; ++y) {
    const Interval down = window.y.TapsInside(y, input.dim(1));
    const Offsets top = {window.y.Source(y, down.begin) * row.input, down.begin * row.weights};
    taps.rows = down.size();
    for (int32_t x = 0; x < window.x.output; ++x) {
      const Interval across = window.x.TapsInside(x, input.dim(2));
      taps.columns = across.size();
      taps.first = top;
      taps.first += {window.x.Source(x, across.begin) * pixel, across.begin * tap_weights};
      visit(taps);
    }
  }
}

Status RequireImageAndFilter(const OpContext& node) {
  RETURN_IF_ERROR(RequireRank(node.input(0), 4, "the input"));
  return RequireRank(node.input(1), 4, "the filter");
}

template <typename Options>
Status PrepareWindowAndOutput(OpContext& node, const Options& options, int32_t groups,
                              const ArithmeticOptions& arithmetic) {
  const LinearOperands operands = LinearOperands::Of(node);
  const Shape& input = operands.input.shape;
  const Shape& filter = operands.weights.shape;
  const int32_t channels = filter[arithmetic.channel_axis];
  REQUIRE(groups > 0 && channels % groups == 0,
          "the {} output channels of filter {} cannot form the {} groups that input {} has",
          channels, filter, groups, input);
  ConvParams params{.groups = groups};
  ASSIGN_OR_RETURN(params.window.y, WindowAxis::For(input[1], filter[1], options.stride_h,
                                                    options.dilation_h, options.padding));
  ASSIGN_OR_RETURN(params.window.x, WindowAxis::For(input[2], filter[2], options.stride_w,
                                                    options.dilation_w, options.padding));
  RETURN_IF_ERROR(RequireType(operands.output, operands.input.type, "the output"));
  ASSIGN_OR_RETURN(params.arithmetic, PrepareArithmetic(node, operands, arithmetic));
  RETURN_IF_ERROR(node.SetParams(params));
  RETURN_IF_ERROR(
      node.RequestScratch(Layer::ScratchBytes(params.arithmetic, input.elements(1, 4))));
  return node.SetShape(0, {input[0], params.window.y.output, params.window.x.output, channels});
}

Status PrepareConv(OpContext& node) {
  RETURN_IF_ERROR(RequireImageAndFilter(node));
  const Tensor& input = node.input(0);
  const Tensor& filter = node.input(1);
  REQUIRE(filter.dim(3) > 0 && input.dim(3) % filter.dim(3) == 0,
          "the channels of filter {} must divide those of input {}", filter.shape, input.shape);
  const int32_t groups = input.dim(3) / filter.dim(3);
  const std::span<const float> scales = filter.quantization.scales;
  const bool scales_differ =
      std::adjacent_find(scales.begin(), scales.end(), std::not_equal_to()) != scales.end();
  const auto options = node.options<Conv2DOptions>();
  return PrepareWindowAndOutput(node, options, groups,
                                {.activation = options.activation,
                                 .sum_type = options.quantized_bias_type,
                                 .asymmetric_input = scales_differ || groups > 1});
}

// The depth multiplier follows from the shapes; the option is wrong in some files.
Status PrepareDepthwise(OpContext& node) {
  RETURN_IF_ERROR(RequireImageAndFilter(node));
  REQUIRE(node.input(1).dim(0) == 1, "the first extent of filter {} must be 1",
          node.input(1).shape);
  const auto options = node.options<DepthwiseConv2DOptions>();
  return PrepareWindowAndOutput(
      node, options, node.input(0).dim(3),
      {.channel_axis = 3, .activation = options.activation, .asymmetric_input = true});
}

Status EvalConv(OpContext& node) {
  const auto& params = node.params<ConvParams>();
  const LinearOperands operands = LinearOperands::Of(node);
  const size_t depth = operands.weights.dim(3);
  const auto filter_size = static_cast<size_t>(operands.weights.shape.elements(1, 4));
  const int32_t group_size = operands.output.dim(3) / params.groups;
  const bool taps_adjoin = params.groups == 1 && params.window.x.dilation == 1;
  Layer layer(params.arithmetic, operands, node.scratch<int8_t>());
  layer.ForEachImage([&]<typename P>(const P& products) {
    ForEachPixel(params.window, operands.input, depth, [&](Taps& taps) {
      const size_t run = taps_adjoin ? depth * std::exchange(taps.columns, 1) : depth;
      for (int32_t group = 0; group < params.groups; ++group) {
        const Interval channels = {group * group_size, (group + 1) * group_size};
        layer.Emit<typename P::Sum>(channels, [&](size_t channel, auto sums) {
          taps.ForEach({group * depth, channel * filter_size}, [&](Offsets tap) {
            products.AddDots(tap.input, tap.weights, filter_size, run, sums);
          });
        });
      }
    });
  });
  return {};
}

Status EvalDepthwise(OpContext& node) {
  const auto& params = node.params<ConvParams>();
  const LinearOperands operands = LinearOperands::Of(node);
  const int32_t channels = operands.output.dim(3);
  // With a depth multiplier, each input channel feeds its own run of outputs.
  const bool one_to_one = channels == params.groups;
  const int32_t run = one_to_one ? channels : channels / params.groups;
  Layer layer(params.arithmetic, operands, node.scratch<int8_t>());
  layer.ForEachImage([&]<typename P>(const P& products) {
    ForEachPixel(params.window, operands.input, channels, [&](const Taps& taps) {
      size_t group = 0;
      for (int32_t first = 0; first < channels; first += run, ++group) {
        layer.Emit<typename P::Sum>({first, first + run}, [&](size_t channel, auto sums) {
          if (one_to_one) {
            products.template AddTaps<1>(taps, {channel, channel}, sums);
          } else {
            products.template AddTaps<0>(taps, {group, channel}, sums);
          }
        });
      }
    });
  });
  return {};
}

}  // namespace

extern const Operator kConv2D = {.code = OpCode::kConv2D,
                                 .inputs = {2, 3},
                                 .types = kLinearInputTypes,
                                 .prepare = PrepareConv,
                                 .eval = EvalConv};

extern const Operator kDepthwiseConv2D = {.code = OpCode::kDepthwiseConv2D,
                                          .inputs = {2, 3},
                                          .types = kLinearInputTypes,
                                          .prepare = PrepareDepthwise,
                                          .eval = EvalDepthwise};

}  // namespace darter::ops
