// SPACE_TO_BATCH_ND, a convolution, BATCH_TO_SPACE_ND  =>  PAD, the convolution with dilation.
// TensorFlow spells dilation that way, and converters leave it where shapes are not fixed.

#include <algorithm>

#include "base/check.h"
#include "cpu/passes/passes.h"
#include "cpu/passes/rewriter.h"
#include "ops/layout/batch_to_space.h"
#include "ops/linear/conv.h"

namespace darter::cpu {
namespace {

template <typename ConvOptions>
Options Dilated(const Options& options, const Shape& block) {
  auto dilated = options.as<ConvOptions>();
  dilated.padding = Padding::kValid;
  dilated.dilation_h = block[0];
  dilated.dilation_w = block[1];
  return dilated;
}

Status Dilate(Rewriter& rewriter, const StageNode& join) {
  const StageNode* convolution = rewriter.SoleProducer(join.inputs[0]);
  if (convolution == nullptr) return {};
  const bool depthwise = convolution->op->code == OpCode::kDepthwiseConv2D;
  if (!depthwise && convolution->op->code != OpCode::kConv2D) return {};
  const StageNode* split = rewriter.Producer(convolution->inputs[0]);
  if (split == nullptr || split->op->code != OpCode::kSpaceToBatchNd) return {};
  const auto& pads = split->params<ops::BatchBlockParams>();
  const auto& crops = join.params<ops::BatchBlockParams>();
  const auto& params = convolution->params<ops::ConvParams>();
  // Under dynamic range, each image of the batch is quantized apart.
  if (pads.block.rank() != 2 || pads.block != crops.block ||
      params.arithmetic.scheme == ops::Scheme::kDynamicRange ||
      rewriter.tensor(join.outputs[0]).elements() == 0 || !rewriter.KeepsValues(*split) ||
      !rewriter.KeepsValues(join)) {
    return {};
  }
  int32_t margins[8] = {};
  for (const int i : {0, 1}) {
    const ops::WindowAxis& axis = i == 0 ? params.window.y : params.window.x;
    const int32_t extent = rewriter.tensor(split->outputs[0]).dim(i + 1);
    if (axis.stride != 1 || axis.dilation != 1 || axis.output != extent - axis.size + 1) return {};
    margins[2 * i + 2] = pads.before[i] - crops.before[i];
    margins[2 * i + 3] = pads.after[i] - crops.after[i];
  }
  if (std::ranges::min(margins) < 0) return {};

  StageNode dilated = *convolution;
  dilated.options = (depthwise ? Dilated<DepthwiseConv2DOptions>
                               : Dilated<Conv2DOptions>)(convolution->options, pads.block);
  ASSIGN_OR_RETURN(dilated.inputs[0],
                   rewriter.Move(OpCode::kPad, split->inputs[0], {4, 2}, margins));
  return rewriter.Add(std::move(dilated), join.outputs[0]).status();
}

}  // namespace

Status DilateInsteadOfBatching(Stage& stage) {
  return Rewriter::Apply(stage, {OpCode::kBatchToSpaceNd}, Dilate);
}

}  // namespace darter::cpu
