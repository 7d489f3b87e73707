#include <bit>

#include "cpu/kernels/integer_softmax.h"
#include "cpu/kernels/normalize.h"
#include "cpu/layers/pointwise/map.h"
#include "cpu/layers/rules.h"

namespace darter::cpu {
namespace {

BoundMap FloatMap(const NormalizeKernels& kernels, const StageNode& node, size_t length) {
  if (node.op->code == OpCode::kLogSoftmax) return Bind(kernels.log_softmax, {length});
  const float beta = node.options.as<SoftmaxOptions>().beta;
  return beta > 0 ? Bind(kernels.softmax, {length, beta}) : BoundMap{};
}

BoundMap IntegerMap(const IntegerSoftmaxKernels& kernels, const StageNode& node, size_t length,
                    DType from, DType to) {
  if (from == DType::kInt16) {
    const auto& params = node.params<ops::Int16Softmax>();
    return Bind(kernels.words, {length, params.exp.middle(), &params});
  }
  if (BitsOf(from) != 8) return {};
  if (node.op->code == OpCode::kLogSoftmax) {
    return Bind(kernels.log_of_bytes[from], {length, &node.params<ops::ByteLogSoftmax>()});
  }
  const auto& params = node.params<ops::SoftmaxParams>();
  const auto steps = static_cast<uint32_t>(params.steps_q8);
  if (!std::has_single_bit(steps) || steps > 1 << 24) return {};
  return Bind(kernels.bytes[from][to], {length, std::countr_zero(steps), &params});
}

}  // namespace

Result<bool> LowerSoftmax(Lowering& lowering, const StageNode& node) {
  if (node.op->code != OpCode::kSoftmax && node.op->code != OpCode::kLogSoftmax) return false;
  const Tensor& input = lowering.tensor(node.inputs[0]);
  const size_t length = input.shape.back();
  const bool real = input.type == DType::kFloat32;
  BoundMap map = real ? FloatMap(NormalizeKernelsAt(lowering.isa()), node, length)
                      : IntegerMap(IntegerSoftmaxKernelsAt(lowering.isa()), node, length,
                                   input.type, lowering.tensor(node.outputs[0]).type);
  map.scratch_bytes =
      (real ? NormalizeKernels::kSoftmaxScratch : IntegerSoftmaxKernels::kScratch) + 4 * length;
  return EmitPixelwise(lowering, node.inputs[0], node.outputs[0], std::move(map));
}

}  // namespace darter::cpu
