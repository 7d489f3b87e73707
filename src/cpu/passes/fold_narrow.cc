// A float convolution over a tall image of a few columns, as over the axes of a sensor  =>  one
// over a single column, whose channels are all of a row. Its filter is mostly zeros, which cost
// less than starting on each short row.

#include <vector>

#include "base/check.h"
#include "cpu/passes/passes.h"
#include "cpu/passes/rewriter.h"
#include "ops/linear/conv.h"
#include "ops/table.h"

namespace darter::cpu {
namespace {

constexpr int32_t kLeastHeight = 16;
constexpr int64_t kMostProductsPerRow = 2048;

template <typename ConvOptions>
Conv2DOptions AlongRows(const Options& options) {
  const auto given = options.as<ConvOptions>();
  return {.padding = given.padding,
          .stride_w = 1,
          .stride_h = given.stride_h,
          .activation = given.activation,
          .dilation_h = given.dilation_h};
}

// [output column][output channel][row of taps][input column][input channel]
std::vector<float> Banded(const ops::ConvParams& params, bool depthwise, const Shape& in,
                          int32_t outputs, std::span<const float> filter) {
  const auto& [y, x] = params.window;
  const int32_t depth = in[3] / params.groups;
  const Shape shape = {x.output, outputs, y.size, in[2], in[3]};
  std::vector<float> banded(shape.elements());
  for (const Index& at : Indices(Shape{x.output, outputs, y.size, x.size, depth})) {
    const int32_t column = x.Source(at[0], at[3]);
    if (column < 0 || column >= in[2]) continue;
    const int32_t channel = at[1] / (outputs / params.groups) * depth + at[4];
    const int64_t tap = int64_t{at[2]} * x.size + at[3];
    banded[shape.OffsetOf({at[0], at[1], at[2], column, channel})] =
        filter[depthwise ? tap * outputs + at[1]
                         : (int64_t{at[1]} * y.size * x.size + tap) * depth + at[4]];
  }
  return banded;
}

Status Fold(Rewriter& rewriter, const StageNode& node) {
  const auto& params = node.params<ops::ConvParams>();
  const Shape in = rewriter.tensor(node.inputs[0]).shape;
  const Shape out = rewriter.tensor(node.outputs[0]).shape;
  const ValueId bias = node.optional_input(2);
  const double products = 1.0 * in.elements(2, 4) * out.elements(2, 4) * params.window.y.size;
  if (params.arithmetic.scheme != ops::Scheme::kFloat || in[2] < 2 || out[1] < kLeastHeight ||
      products > kMostProductsPerRow || out.elements() == 0 || in.elements() == 0 ||
      params.window.x.size < 2 || !rewriter.IsConstant(node.inputs[1]) ||
      (bias != kOmitted && !rewriter.IsConstant(bias))) {
    return {};
  }
  const bool depthwise = node.op->code == OpCode::kDepthwiseConv2D;
  std::vector<float> filter =
      Banded(params, depthwise, in, out[3], rewriter.tensor(node.inputs[1]).flat<float>());
  std::vector<float> biases(out.elements(2, 4));
  for (size_t i = 0; i < biases.size() && bias != kOmitted; ++i) {
    biases[i] = rewriter.tensor(bias).flat<float>()[i % out[3]];
  }

  const auto constant = [&](const Shape& shape, std::vector<float>& values) {
    return rewriter.stage().AddConstant(
        {.type = DType::kFloat32, .shape = shape, .data = values.data()});
  };
  StageNode folded = node;
  folded.op = ops::FindOperator(OpCode::kConv2D, {});
  folded.options =
      (depthwise ? AlongRows<DepthwiseConv2DOptions> : AlongRows<Conv2DOptions>)(node.options);
  folded.inputs.resize(3);
  ASSIGN_OR_RETURN(folded.inputs[0],
                   rewriter.Reshape(node.inputs[0], {in[0], in[1], 1, in[2] * in[3]}));
  ASSIGN_OR_RETURN(folded.inputs[1],
                   constant({out[2] * out[3], params.window.y.size, 1, in[2] * in[3]}, filter));
  ASSIGN_OR_RETURN(folded.inputs[2], constant({out[2] * out[3]}, biases));
  ASSIGN_OR_RETURN(const ValueId rows, rewriter.Add(std::move(folded)));
  return rewriter.Reshape(rows, out, node.outputs[0]).status();
}

}  // namespace

Status FoldNarrowImages(Stage& stage) {
  return Rewriter::Apply(stage, {OpCode::kConv2D, OpCode::kDepthwiseConv2D}, Fold);
}

}  // namespace darter::cpu
