// RESIZE_BILINEAR, then a float 1x1 CONV_2D  =>  the convolution, then the resize.
// Both are linear and a resize keeps constants, so they commute, and the convolution has fewer
// pixels.

#include <utility>
#include <vector>

#include "base/check.h"
#include "cpu/passes/passes.h"
#include "cpu/passes/uses.h"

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

}  // namespace

Status ConvolveBeforeResizing(Stage& stage) {
  const Uses uses(stage);
  std::vector<StageNode> nodes;
  for (int32_t i = 0; i < std::ssize(stage.nodes); ++i) {
    StageNode conv = stage.nodes[i];
    const StageNode* producer = conv.op->code == OpCode::kConv2D && IsBuiltIn(conv)
                                    ? uses.SoleProducer(conv.inputs[0], i)
                                    : nullptr;
    if (producer == nullptr || !Commutes(stage, *producer, conv)) {
      nodes.push_back(std::move(conv));
      continue;
    }
    // Nothing reads the first resize any longer, so it is never lowered.
    StageNode resize = *producer;
    conv.inputs[0] = resize.inputs[0];
    resize.inputs[0] = stage.AddValue(stage.tensor(conv.outputs[0]));
    resize.outputs[0] = std::exchange(conv.outputs[0], resize.inputs[0]);
    RETURN_IF_ERROR(stage.Prepare(nodes.emplace_back(std::move(conv))));
    RETURN_IF_ERROR(stage.Prepare(nodes.emplace_back(std::move(resize))));
  }
  stage.nodes = std::move(nodes);
  return {};
}

}  // namespace darter::cpu
