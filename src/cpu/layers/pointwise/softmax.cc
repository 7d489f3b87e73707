#include <bit>

#include "cpu/kernels/normalize.h"
#include "cpu/layers/pointwise/map.h"
#include "cpu/layers/rules.h"

namespace darter::cpu {

Result<bool> LowerSoftmax(Lowering& lowering, const StageNode& node) {
  const bool log = node.op->code == OpCode::kLogSoftmax;
  if (!log && node.op->code != OpCode::kSoftmax) return false;
  const NormalizeKernels& kernels = NormalizeKernelsAt(lowering.isa());
  const Tensor& input = lowering.tensor(node.inputs[0]);
  const size_t length = input.shape.back();

  BoundMap map;
  if (input.type == DType::kFloat32) {
    const float beta = log ? 1 : node.options.as<SoftmaxOptions>().beta;
    if (beta > 0) map = Bind(log ? kernels.log_softmax : kernels.softmax, {length, beta});
  } else if (input.type == DType::kInt16) {
    const auto& params = node.params<ops::Int16Softmax>();
    map = Bind(kernels.word_softmax, {length, params.exp.middle(), &params});
  } else if (!log && BitsOf(input.type) == 8) {
    const auto& params = node.params<ops::SoftmaxParams>();
    const auto steps = static_cast<uint32_t>(params.steps_q8);
    if (!std::has_single_bit(steps) || steps > 1 << 24) return false;
    map = Bind(kernels.byte_softmax[input.type][lowering.tensor(node.outputs[0]).type],
               {length, std::countr_zero(steps), &params});
  }
  map.scratch_bytes = NormalizeKernels::kSoftmaxScratch + 4 * length;
  return EmitPixelwise(lowering, node.inputs[0], node.outputs[0], std::move(map));
}

}  // namespace darter::cpu
