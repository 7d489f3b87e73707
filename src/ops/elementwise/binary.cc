#include "ops/elementwise/binary.h"

namespace darter::ops {

Status SetBroadcastShape(OpContext& node) {
  ASSIGN_OR_RETURN(const Shape shape, BroadcastShape(node.input(0).shape, node.input(1).shape));
  return node.SetShape(0, shape);
}

Status PrepareBinary(OpContext& node) {
  RETURN_IF_ERROR(RequireType(node.input(1), node.input(0).type, "the second input"));
  RETURN_IF_ERROR(RequireType(node.output(0), node.input(0).type, "the output"));
  return SetBroadcastShape(node);
}

Status EvalAnd(OpContext& node) {
  MapBinary<uint8_t>(node, [](uint8_t a, uint8_t b) { return a != 0 && b != 0; });
  return {};
}

Status EvalOr(OpContext& node) {
  MapBinary<uint8_t>(node, [](uint8_t a, uint8_t b) { return (a | b) != 0; });
  return {};
}

Status RequireNonZeroDivisor(const OpContext& node, int32_t zero_point) {
  const Tensor& divisor = node.input(1);
  using Types = TypeList<int8_t, uint8_t, int16_t, int32_t, int64_t>;
  return Types::Visit(divisor.type, [&]<typename T>(T) -> Status {
    const std::span<const T> values = divisor.flat<T>();
    for (size_t i = 0; i < values.size(); ++i) {
      REQUIRE(values[i] != zero_point, "element {} of the divisor is zero", i);
    }
    return {};
  });
}

}  // namespace darter::ops
