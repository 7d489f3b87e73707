// CONV_2D and DEPTHWISE_CONV_2D, which differ in how weights are laid out and channels grouped.

#include "ops/linear/conv.h"

#include <algorithm>
#include <functional>

#include "ops/linear/layer.h"

namespace darter::ops {
namespace {

// The taps of one output pixel that fall inside the image.
struct Patch {
  int32_t y;
  int32_t x;
  Interval rows;
  Interval columns;
};

template <typename Visitor>
void ForEachPatch(const Window& window, const Tensor& input, Interval rows, const Visitor& visit) {
  for (int32_t y = rows.begin; y < rows.end; ++y) {
    const Interval tap_rows = window.y.TapsInside(y, input.dim(1));
    for (int32_t x = 0; x < window.x.output; ++x) {
      visit(Patch{y, x, tap_rows, window.x.TapsInside(x, input.dim(2))});
    }
  }
}

// Calls visit(pixel, tap) with the row-major numbers of every `step`th tap and the pixel it reads.
template <typename Visitor>
void ForEachTap(const Window& window, int64_t width, const Patch& patch, int32_t step,
                const Visitor& visit) {
  for (int32_t row = patch.rows.begin; row < patch.rows.end; ++row) {
    const int64_t first_pixel = window.y.Source(patch.y, row) * width;
    const int64_t first_tap = int64_t{row} * window.x.size;
    for (int32_t column = patch.columns.begin; column < patch.columns.end; column += step) {
      visit(first_pixel + window.x.Source(patch.x, column), first_tap + column);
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

template <auto Kernel>
Status Eval(OpContext& node) {
  Kernel(node.params<ConvParams>(), LinearOperands::Of(node), {0, node.output(0).dim(1)},
         node.scratch<int8_t>());
  return {};
}

}  // namespace

void Conv2D(const ConvParams& params, const LinearOperands& operands, Interval rows,
            int8_t* scratch) {
  const Window& window = params.window;
  const Tensor& input = operands.input;
  const int64_t depth = operands.weights.dim(3);
  const int64_t filter_size = operands.weights.shape.elements(1, 4);
  const int32_t group_size = operands.output.dim(3) / params.groups;
  const bool taps_adjoin = params.groups == 1 && window.x.dilation == 1;
  Layer layer(params.arithmetic, operands, scratch);
  layer.ForEachImage(rows, [&]<typename P>(const P& products) {
    ForEachPatch(window, input, rows, [&](const Patch& patch) {
      const int32_t run = taps_adjoin ? patch.columns.size() : 1;
      for (int32_t group = 0; group < params.groups; ++group) {
        const Interval channels = {group * group_size, (group + 1) * group_size};
        layer.Emit<typename P::Sum>(channels, [&](int64_t channel, auto sums) {
          ForEachTap(window, input.dim(2), patch, run, [&](int64_t pixel, int64_t tap) {
            products.AddDots(pixel * input.dim(3) + group * depth,
                             channel * filter_size + tap * depth, filter_size, run * depth, sums);
          });
        });
      }
    });
  });
}

void DepthwiseConv2D(const ConvParams& params, const LinearOperands& operands, Interval rows,
                     int8_t* scratch) {
  const Window& window = params.window;
  const Tensor& input = operands.input;
  const int32_t channels = operands.output.dim(3);
  // With a depth multiplier, each input channel feeds its own run of outputs.
  const bool one_to_one = channels == params.groups;
  const int32_t run = one_to_one ? channels : channels / params.groups;
  Layer layer(params.arithmetic, operands, scratch);
  layer.ForEachImage(rows, [&]<typename P>(const P& products) {
    ForEachPatch(window, input, rows, [&](const Patch& patch) {
      for (int32_t first = 0, group = 0; first < channels; first += run, ++group) {
        layer.Emit<typename P::Sum>({first, first + run}, [&](int64_t channel, auto sums) {
          ForEachTap(window, input.dim(2), patch, 1, [&](int64_t pixel, int64_t tap) {
            if (one_to_one) {
              products.AddPairs(pixel * channels + channel, tap * channels + channel, sums);
            } else {
              products.AddScaled(pixel * params.groups + group, tap * channels + channel, sums);
            }
          });
        });
      }
    });
  });
}

extern const Operator kConv2D = {.code = OpCode::kConv2D,
                                 .inputs = {2, 3},
                                 .types = kLinearInputTypes,
                                 .prepare = PrepareConv,
                                 .eval = Eval<Conv2D>};

extern const Operator kDepthwiseConv2D = {.code = OpCode::kDepthwiseConv2D,
                                          .inputs = {2, 3},
                                          .types = kLinearInputTypes,
                                          .prepare = PrepareDepthwise,
                                          .eval = Eval<DepthwiseConv2D>};

}  // namespace darter::ops
