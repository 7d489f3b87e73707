// The six comparisons, as three relations of operands that may be swapped.

#include "ops/elementwise/compare.h"

#include <algorithm>
#include <array>

#include "cpu/kernels/plain_map.h"
#include "cpu/layers/pointwise/map.h"
#include "cpu/layers/pointwise/operators.h"
#include "cpu/layers/rules.h"
#include "ops/elementwise/numbers.h"

namespace darter::cpu {
namespace {

bool IsComparison(OpCode code) {
  using enum OpCode;
  constexpr std::array kCodes = {kLess, kLessEqual, kEqual, kNotEqual, kGreaterEqual, kGreater};
  return std::ranges::count(kCodes, code) > 0;
}

Relation RelationOf(ops::Accepted accepted) {
  using enum Relation::Kind;
  if (accepted.less == accepted.greater) return {kEqual, accepted.unordered};
  return {accepted.equal ? kLessOrEqual : kLess};
}

BoundMap ComparisonMap(const PlainMapKernels& kernels, const ops::Comparison& params,
                       const Tensor& first, const Tensor& second) {
  const Relation relation = RelationOf(params.accepted);
  if (!ops::IsQuantized(first)) return Bind(kernels.compare[first.type], relation);
  if (first.type == DType::kInt16) {
    const AffineScale a = ScaleOf(first);
    const AffineScale b = ScaleOf(second);
    const bool alike = a.scale == b.scale && a.zero_point == b.zero_point;
    return alike ? Bind(kernels.compare.int16, relation)
                 : Bind(kernels.compare_words, {relation, {a, b}});
  }
  ByteRelation bytes{relation};
  const auto [low, high] = ops::StoredRange(first.type);
  for (int32_t stored = low; stored <= high; ++stored) {
    bytes.keys[0][static_cast<uint8_t>(stored)] = params.first(stored);
    bytes.keys[1][static_cast<uint8_t>(stored)] = params.second(stored);
  }
  return Bind(kernels.compare_bytes, bytes);
}

}  // namespace

Result<bool> LowerComparison(Lowering& lowering, const StageNode& node) {
  if (!IsComparison(node.op->code) || !IsElementwise(lowering.stage(), node) ||
      lowering.tensor(node.outputs[0]).elements() < kLeastPlainElements) {
    return false;
  }
  ops::Comparison params = node.params<ops::Comparison>();
  ValueId inputs[] = {node.inputs[0], node.inputs[1]};
  if (params.accepted.greater) {
    std::swap(inputs[0], inputs[1]);
    std::swap(params.first, params.second);
  }
  return EmitElementwise(lowering, inputs, node.outputs[0],
                         ComparisonMap(PlainMapKernelsAt(lowering.isa()), params,
                                       lowering.tensor(inputs[0]), lowering.tensor(inputs[1])));
}

}  // namespace darter::cpu
