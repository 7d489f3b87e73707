#include "ops/elementwise/unary.h"

namespace darter::ops {

Status PrepareUnary(OpContext& node) {
  RETURN_IF_ERROR(RequireType(node.output(0), node.input(0).type, "the output"));
  return node.SetShape(0, node.input(0).shape);
}

Status EvalByteRule(OpContext& node) {
  const auto& table = node.params<ByteTable>();
  MapUnary<uint8_t>(node, [&table](uint8_t byte) { return table.entries[byte]; });
  return {};
}

Status PrepareCurve(OpContext& node, Curve curve) {
  RETURN_IF_ERROR(PrepareUnary(node));
  if (IsReal(node)) return {};
  RETURN_IF_ERROR(RequireQuantizedOperands(node));
  if (node.input(0).type == DType::kInt16) return SetInt16Curve(node, curve);
  const Quantization& from = node.input(0).quantization;
  const Quantization& to = node.output(0).quantization;
  const float steps = 1 / to.scale();
  const Bounds<int32_t> range = StoredRange(node.output(0).type);
  return SetByteRule(node, [&](int32_t stored) {
    const float x = from.scale() * static_cast<float>(stored - from.zero_point());
    return StoreRounded(curve(x) * steps, to.zero_point(), range);
  });
}

}  // namespace darter::ops
