#include "cpu/layers/pointwise/divisor_check.h"

#include "exec/node_context.h"
#include "ops/elementwise/binary.h"

namespace darter::cpu {
namespace {

class DivisorCheck final : public Kernel, private StageOperands, private NodeContext {
 public:
  DivisorCheck(Stage& stage, const StageNode& node, int32_t zero_point)
      : StageOperands(stage, node),
        NodeContext(*node.op, {inputs, outputs, intermediates}, node.options, node.custom_options,
                    stage.services),
        zero_point_(zero_point) {}

  Status Run(std::byte* /*scratch*/) override {
    return ops::RequireNonZeroDivisor(*this, zero_point_);
  }

 private:
  int32_t zero_point_;
};

}  // namespace

void EmitDivisorCheck(Lowering& lowering, const StageNode& node, int32_t zero_point) {
  auto check = std::make_unique<DivisorCheck>(lowering.stage(), node, zero_point);
  if (lowering.Constant(node.inputs[1]) != nullptr && check->Run(nullptr).ok()) return;
  lowering.Emit({.label = "divisor check", .reads = {node.inputs[1]}, .kernel = std::move(check)});
}

}  // namespace darter::cpu
