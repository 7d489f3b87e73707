#include "stage/step.h"

namespace darter {

Step ReferenceStep(const Stage& stage, const StageNode& node) {
  Step step{.label = std::string(node.op->name()),
            .model_nodes = {node.model_node},
            .writes = node.outputs,
            .scratch_bytes = node.scratch_bytes,
            .node = &node};
  for (int i = 0; i < std::ssize(node.inputs); ++i) {
    if (node.inputs[i] == kOmitted || node.op->shape_inputs.contains(i)) continue;
    step.reads.push_back(node.inputs[i]);
    if (!node.op->in_place.contains(i)) continue;
    const Tensor& input = stage.tensor(node.inputs[i]);
    const Tensor& output = stage.tensor(node.outputs[0]);
    if (input.type == output.type && input.shape == output.shape) {
      step.in_place.push_back(node.inputs[i]);
    }
  }
  return step;
}

}  // namespace darter
