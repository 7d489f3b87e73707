// Selections, casts, and the arithmetic of int32.

#include "cpu/kernels/plain_map.h"

#include <bit>
#include <tuple>

#include "cpu/layers/pointwise/divisor_check.h"
#include "cpu/layers/pointwise/map.h"
#include "cpu/layers/pointwise/operators.h"
#include "cpu/layers/rules.h"

namespace darter::cpu {
namespace {

using Kernels = PlainMapKernels;

BoundMap SelectionMap(const Kernels& kernels, const Lowering& lowering, const StageNode& node) {
  const Tensor& tests = lowering.tensor(node.inputs[0]);
  const Tensor& output = lowering.tensor(node.outputs[0]);
  const auto size = static_cast<uint32_t>(BitsOf(output.type) / 8);
  // SELECT pairs a shorter condition with the first axis, not the last.
  const bool broadcasts =
      node.op->code == OpCode::kSelectV2 || tests.elements() == 1 || tests.shape == output.shape;
  return broadcasts && size <= 8 ? Bind(kernels.select[std::countr_zero(size)], {}) : BoundMap{};
}

Kernels::Plain CastKernel(const Kernels& kernels, DType from, DType to) {
  using enum DType;
  constexpr std::tuple<DType, DType, Kernels::Plain Kernels::*> kCasts[] = {
      {kBool, kFloat32, &Kernels::bool_to_float},    {kInt32, kFloat32, &Kernels::int32_to_float},
      {kFloat16, kFloat32, &Kernels::half_to_float}, {kFloat32, kFloat16, &Kernels::float_to_half},
      {kInt64, kInt32, &Kernels::int64_to_int32},    {kInt32, kInt64, &Kernels::int32_to_int64}};
  for (const auto& [source, target, kernel] : kCasts) {
    if (source == from && target == to) return kernels.*kernel;
  }
  return from == kFloat32 ? kernels.from_float[to] : Kernels::Plain{};
}

BoundMap ArithmeticMap(const Kernels& kernels, const StageNode& node, DType type) {
  using enum OpCode;
  constexpr std::pair<OpCode, Kernels::Plain Kernels::*> kArithmetic[] = {
      {kAdd, &Kernels::add},
      {kSub, &Kernels::sub},
      {kMul, &Kernels::mul},
      {kDiv, &Kernels::div},
      {kFloorDiv, &Kernels::floor_div},
      {kFloorMod, &Kernels::floor_mod}};
  for (const auto& [code, kernel] : kArithmetic) {
    if (code == node.op->code && type == DType::kInt32 && !HasActivation(node)) {
      return Bind(kernels.*kernel, {});
    }
  }
  return {};
}

}  // namespace

Result<bool> LowerPlainMap(Lowering& lowering, const StageNode& node) {
  using enum OpCode;
  const OpCode code = node.op->code;
  const bool selects = code == kSelect || code == kSelectV2;
  if (!selects && !IsElementwise(lowering.stage(), node)) return false;
  const Tensor& input = lowering.tensor(node.inputs[0]);
  const Tensor& output = lowering.tensor(node.outputs[0]);
  if (output.elements() < kLeastPlainElements) return false;
  const Kernels& kernels = PlainMapKernelsAt(lowering.isa());
  BoundMap map;
  if (selects) {
    map = SelectionMap(kernels, lowering, node);
  } else if (code == kCast) {
    map = Bind(CastKernel(kernels, input.type, output.type), {});
  } else if (code == kDequantize && input.type == DType::kFloat16) {
    map = Bind(kernels.half_to_float, {});
  } else {
    map = ArithmeticMap(kernels, node, input.type);
  }
  if (map.run && (code == kDiv || code == kFloorDiv || code == kFloorMod)) {
    EmitDivisorCheck(lowering, node, 0);
  }
  return EmitElementwise(lowering, node.inputs, node.outputs[0], std::move(map));
}

Result<bool> LowerAddN(Lowering& lowering, const StageNode& node) {
  if (node.op->code != OpCode::kAddN || node.inputs.size() < 2) return false;
  const Tensor& output = lowering.tensor(node.outputs[0]);
  const BoundMap add = output.type == DType::kFloat32
                           ? Bind(FloatMapKernelsAt(lowering.isa()).add, kUnbounded)
                           : Bind(PlainMapKernelsAt(lowering.isa()).add, {});
  ValueId sum = node.inputs[0];
  for (size_t i = 1; i < node.inputs.size(); ++i) {
    const ValueId terms[] = {sum, node.inputs[i]};
    sum = i + 1 < node.inputs.size() ? lowering.stage().AddValue(output) : node.outputs[0];
    if (!EmitElementwise(lowering, terms, sum, add)) return false;
  }
  return true;
}

}  // namespace darter::cpu
