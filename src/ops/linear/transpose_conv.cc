// TRANSPOSE_CONV, and MediaPipe's older form of it, which derives the output shape.

#include "ops/linear/conv.h"
#include "ops/linear/layer.h"
#include "ops/raw_options.h"

namespace darter::ops {
namespace {

LinearOperands BuiltinOperands(const OpContext& node) {
  return {node.input(2), node.input(1), node.optional_input(3), node.output(0)};
}

Status RequireMatchingFilter(const LinearOperands& operands) {
  RETURN_IF_ERROR(RequireRank(operands.input, 4, "the input"));
  RETURN_IF_ERROR(RequireRank(operands.weights, 4, "the filter"));
  REQUIRE(operands.weights.dim(3) == operands.input.dim(3),
          "filter {} and input {} must have the same last extent", operands.weights.shape,
          operands.input.shape);
  return RequireType(operands.output, operands.input.type, "the output");
}

Status PrepareFor(OpContext& node, const LinearOperands& operands, const Window& window,
                  const Shape& shape, const ArithmeticOptions& options) {
  ConvParams params{.window = window};
  params.window.y.output = operands.input.dim(1);
  params.window.x.output = operands.input.dim(2);
  ASSIGN_OR_RETURN(params.arithmetic, PrepareArithmetic(node, operands, options));
  RETURN_IF_ERROR(node.SetParams(params));
  RETURN_IF_ERROR(node.RequestScratch(
      Layer::ScratchBytes(params.arithmetic, operands.input.shape.elements(1, 4))));
  return node.SetShape(0, shape);
}

// The output may be a crop that is far smaller than the filter. Whole strides are added to such an
// extent until the window is defined, which leaves the padding as upstream has it.
Result<WindowAxis> BuiltinAxis(int32_t output, int32_t size, int32_t stride, Padding padding) {
  if (padding == Padding::kValid && stride > 0) {
    output += std::max((size - output) / stride - 1, 0) * stride;
  }
  return WindowAxis::For(output, size, stride, 1, padding);
}

Status PrepareBuiltin(OpContext& node) {
  const LinearOperands operands = BuiltinOperands(node);
  RETURN_IF_ERROR(RequireMatchingFilter(operands));
  const Shape& filter = operands.weights.shape;
  ASSIGN_OR_RETURN(const Ints extents, Ints::Of(node.input(0), "the output shape"));
  ASSIGN_OR_RETURN(const Shape shape, extents.ToShape());
  REQUIRE(shape.rank() == 4 && shape[0] == operands.input.dim(0) && shape[3] <= filter[0],
          "output shape {} must have the batch of input {} and at most the channels of filter {}",
          shape, operands.input.shape, filter);
  const auto options = node.options<TransposeConvOptions>();
  Window window;
  ASSIGN_OR_RETURN(window.y, BuiltinAxis(shape[1], filter[1], options.stride_h, options.padding));
  ASSIGN_OR_RETURN(window.x, BuiltinAxis(shape[2], filter[2], options.stride_w, options.padding));
  return PrepareFor(node, operands, window, shape,
                    {.activation = options.activation,
                     .sum_type = options.quantized_bias_type,
                     .asymmetric_input = true});
}

// Gives the extent of the output. MediaPipe's padding depends on the input's extent.
Result<int32_t> MediaPipeAxis(int32_t input, int32_t size, int32_t stride, Padding padding,
                              WindowAxis& axis) {
  REQUIRE(input > 0 && stride > 0, "extent {} and stride {} must be positive", input, stride);
  const int32_t pad = padding == Padding::kSame ? std::max(size - 1 - (input - 1) % stride, 0) : 0;
  ASSIGN_OR_RETURN(const int32_t output, CheckedExtent(int64_t{stride} * (input - 1) + size - pad));
  ASSIGN_OR_RETURN(axis, WindowAxis::For(output, size, stride, 1, Padding::kSame));
  axis.pad_before = pad / 2;
  return output;
}

Status PrepareMediaPipe(OpContext& node) {
  const LinearOperands operands = LinearOperands::Of(node);
  RETURN_IF_ERROR(RequireMatchingFilter(operands));
  const Shape& input = operands.input.shape;
  const Shape& filter = operands.weights.shape;
  ASSIGN_OR_RETURN(const TransposeConvOptions options,
                   RawTransposeConvOptions(node.custom_options()));
  Window window;
  ASSIGN_OR_RETURN(const int32_t height,
                   MediaPipeAxis(input[1], filter[1], options.stride_h, options.padding, window.y));
  ASSIGN_OR_RETURN(const int32_t width,
                   MediaPipeAxis(input[2], filter[2], options.stride_w, options.padding, window.x));
  return PrepareFor(node, operands, window, {input[0], height, width, filter[0]},
                    {.asymmetric_input = true});
}

// Each output gathers from the inputs that reach it, so no image of sums is needed.
Status Eval(OpContext& node, const LinearOperands& operands) {
  const auto& params = node.params<ConvParams>();
  const Window& window = params.window;
  const Shape& output = operands.output.shape;
  const int64_t depth = operands.input.dim(3);
  const int64_t filter_size = operands.weights.shape.elements(1, 4);
  Layer layer(params.arithmetic, operands, node.scratch<int8_t>());
  layer.ForEachImage([&]<typename P>(const P& products) {
    for (int32_t y = 0; y < output[1]; ++y) {
      const Interval sources_y = window.y.WindowsOver(y, window.y.output);
      for (int32_t x = 0; x < output[2]; ++x) {
        const Interval sources_x = window.x.WindowsOver(x, window.x.output);
        layer.Emit<typename P::Sum>({0, output[3]}, [&](int64_t channel, auto sums) {
          for (int32_t row = sources_y.begin; row < sources_y.end; ++row) {
            const int64_t first_tap = int64_t{y - window.y.Source(row, 0)} * window.x.size;
            for (int32_t column = sources_x.begin; column < sources_x.end; ++column) {
              const int64_t tap = first_tap + x - window.x.Source(column, 0);
              products.AddDots((int64_t{row} * window.x.output + column) * depth,
                               channel * filter_size + tap * depth, filter_size, depth, sums);
            }
          }
        });
      }
    }
  });
  return {};
}

Status EvalBuiltin(OpContext& node) { return Eval(node, BuiltinOperands(node)); }
Status EvalMediaPipe(OpContext& node) { return Eval(node, LinearOperands::Of(node)); }

}  // namespace

extern const Operator kTransposeConv = {.code = OpCode::kTransposeConv,
                                        .inputs = {3, 4},
                                        .types = kLinearInputTypes,
                                        .typed_input = 2,
                                        .value_inputs = {0},
                                        .prepare = PrepareBuiltin,
                                        .eval = EvalBuiltin};

extern const Operator kConvolution2DTransposeBias = {.custom_name = "Convolution2DTransposeBias",
                                                     .inputs = {3},
                                                     .types = {DType::kFloat32},
                                                     .prepare = PrepareMediaPipe,
                                                     .eval = EvalMediaPipe};

}  // namespace darter::ops
