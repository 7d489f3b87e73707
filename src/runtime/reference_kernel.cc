#include "runtime/reference_kernel.h"

#include "exec/node_context.h"

namespace darter {
namespace {

class ReferenceKernel final : public Kernel, private StageOperands, private NodeContext {
 public:
  ReferenceKernel(Stage& stage, const StageNode& node, void* state)
      : StageOperands(stage, node),
        NodeContext(*node.op, {inputs, outputs, intermediates}, node.options, node.custom_options,
                    stage.services) {
    params_ = node.prepared_params;
    state_ = state;
  }

  Status Run(std::byte* scratch) override { return Eval(params_, scratch, state_); }
};

}  // namespace

std::unique_ptr<Kernel> NewReferenceKernel(Stage& stage, const StageNode& node, void* state) {
  return std::make_unique<ReferenceKernel>(stage, node, state);
}

}  // namespace darter
