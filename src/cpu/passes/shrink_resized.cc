// RESIZE_BILINEAR, then a float 1x1 CONV_2D  =>  the convolution, then the resize.
// Both are linear and a resize keeps constants, so they commute, and the convolution has fewer
// pixels.

#include <utility>

#include "base/check.h"
#include "cpu/passes/passes.h"
#include "cpu/passes/rewriter.h"

namespace darter::cpu {
namespace {

bool Commutes(const Stage& stage, const StageNode& resize, const StageNode& conv) {
  if (resize.op->code != OpCode::kResizeBilinear) return false;
  const auto options = conv.options.as<Conv2DOptions>();
  const Tensor& filter = stage.tensor(conv.inputs[1]);
  const Tensor& small = stage.tensor(resize.inputs[0]);
  return small.type == DType::kFloat32 && filter.type == DType::kFloat32 && filter.dim(1) == 1 &&
         filter.dim(2) == 1 && options.stride_h == 1 && options.stride_w == 1 &&
         options.activation == Activation::kNone &&
         small.elements() * 2 <= stage.tensor(resize.outputs[0]).elements();
}

Status Swap(Rewriter& rewriter, const StageNode& node) {
  const StageNode* producer = rewriter.SoleProducer(node.inputs[0]);
  if (producer == nullptr || !Commutes(rewriter.stage(), *producer, node)) {
    return {};
  }
  StageNode conv = node;
  StageNode resize = *producer;
  conv.inputs[0] = resize.inputs[0];
  ASSIGN_OR_RETURN(resize.inputs[0], rewriter.Add(std::move(conv)));
  return rewriter.Add(std::move(resize), node.outputs[0]).status();
}

}  // namespace

Status ConvolveBeforeResizing(Stage& stage) {
  return Rewriter::Apply(stage, {OpCode::kConv2D}, Swap);
}

}  // namespace darter::cpu
