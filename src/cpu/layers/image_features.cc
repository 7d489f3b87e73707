// Segmentation networks pool an image to one pixel, resize that back, join it to the channels of
// every pixel and mix them by a 1x1 convolution. The pooled channels add the same to each pixel, so
// they are multiplied once.

#include "base/check.h"
#include "cpu/layers/convolution.h"
#include "ops/layout/concatenation.h"

namespace darter::cpu {
namespace {

bool IsFloatPointwise(const Convolution& convolution) {
  const Image& in = convolution.input;
  const auto& [y, x] = convolution.window;
  return convolution.arithmetic.scheme == ops::Scheme::kFloat && !convolution.transposed &&
         !convolution.is_product && convolution.groups == 1 && !convolution.has_residual() &&
         y.size * x.size * y.stride * x.stride == 1 && y.pad_before + x.pad_before == 0 &&
         in.height == convolution.output.height && in.width == convolution.output.width;
}

// The image of one pixel that `id` is a resize of, if any.
ValueId SourcePixel(const Lowering& lowering, ValueId id) {
  const StageNode* resize = lowering.Producer(id);
  if (resize == nullptr || (resize->op->code != OpCode::kResizeBilinear &&
                            resize->op->code != OpCode::kResizeNearestNeighbor)) {
    return kOmitted;
  }
  const Image source = lowering.ImageOf(resize->inputs[0]);
  return source.height * source.width == 1 ? source.value : kOmitted;
}

// The part of `whole` that reads `input`, as the channels from `first` on.
Convolution PartOf(Convolution whole, const Image& input, int32_t first) {
  whole.input = input;
  whole.group_stride = whole.filter.channels = input.channels;
  whole.filter.first = first;
  return whole;
}

}  // namespace

Result<bool> EmitWithImageFeatures(Lowering& lowering, const Convolution& convolution) {
  const StageNode* join = lowering.Producer(convolution.input.value);
  if (join == nullptr || join->op->code != OpCode::kConcatenation || join->inputs.size() != 2 ||
      !IsFloatPointwise(convolution) || join->params<ops::ConcatenationParams>().axis != 3 ||
      join->options.as<ConcatenationOptions>().activation != Activation::kNone) {
    return false;
  }
  const int side = SourcePixel(lowering, join->inputs[0]) != kOmitted ? 0 : 1;
  const ValueId pixel = SourcePixel(lowering, join->inputs[side]);
  if (pixel == kOmitted) return false;
  const Image pooled = lowering.ImageOf(pixel);
  const Image others = lowering.ImageOf(join->inputs[1 - side]);

  Convolution once = PartOf(convolution, pooled, side * others.channels);
  once.output.height = once.output.width = once.window.y.output = once.window.x.output = 1;
  once.output = lowering.Temporary(once.output);
  once.activation = Epilogue::Kind::kNone;
  once.model_nodes = {};
  once.label = {};
  RETURN_IF_ERROR(EmitProducts(lowering, once));

  Convolution each = PartOf(convolution, others, (1 - side) * pooled.channels);
  each.bias = nullptr;
  each.residual = once.output;
  each.rectified_input = IsRectified(lowering, others.value);
  each.label = "CONCATENATION+" + each.label;
  each.model_nodes.push_back(join->model_node);
  return EmitDense(lowering, each);
}

}  // namespace darter::cpu
