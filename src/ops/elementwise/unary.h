#pragma once

// What the operators of one input share.
//
// A quantized operator is a rule: plain data that maps a stored value to a stored value. At 8 bits
// prepare tabulates the rule; at 16 it keeps it. A curve is a real function whose rule is found by
// sampling.

#include <cstdint>

#include "ops/elementwise/int16_table.h"
#include "ops/elementwise/numbers.h"
#include "ops/elementwise/requantizer.h"
#include "ops/operands.h"

namespace darter::ops {

// The prepared parameters of every 8-bit rule.
struct ByteTable {
  uint8_t entries[256];  // The output byte for each input byte.
};

// Gives the output the input's shape, and checks that it has its type.
Status PrepareUnary(OpContext& node);

// output = function(input).
template <typename In, typename Out = In, typename Function>
void MapUnary(OpContext& node, Function&& function) {
  const In* input = Elements<In>(node.input(0));
  Out* output = Elements<Out>(node.output(0));
  const int64_t count = node.input(0).elements();
  for (int64_t i = 0; i < count; ++i) {
    output[i] = static_cast<Out>(function(static_cast<Computed<In>>(input[i])));
  }
}

template <typename Types, typename Function>
Status MapUnaryOf(OpContext& node, Function function) {
  return Types::Visit(node.input(0).type, [&]<typename T>(T) { MapUnary<T>(node, function); });
}

inline bool IsReal(const OpContext& node) { return kRealTypes.contains(node.input(0).type); }

template <typename Function>
Status MapReals(OpContext& node, Function function) {
  return MapUnaryOf<TypeList<float, Float16, BFloat16>>(node, function);
}

template <typename Rule>
Status SetByteRule(OpContext& node, const Rule& rule) {
  const Bounds<int32_t> range = StoredRange(node.input(0).type);
  ByteTable table{};
  for (int32_t stored = range.low; stored <= range.high; ++stored) {
    table.entries[static_cast<uint8_t>(stored)] = static_cast<uint8_t>(rule(stored));
  }
  return node.SetParams(table);
}
Status EvalByteRule(OpContext& node);

template <typename Rule>
Status SetRule(OpContext& node, const Rule& rule) {
  return node.input(0).type == DType::kInt16 ? node.SetParams(rule) : SetByteRule(node, rule);
}
template <typename Rule>
Status EvalRule(OpContext& node) {
  if (node.input(0).type != DType::kInt16) return EvalByteRule(node);
  MapUnary<int16_t>(node, node.params<Rule>());
  return {};
}

// Curves are templates on the type in which they call the C library: float to compute float
// tensors, and double for tables, so that no integer depends on that library's last bit.
using Curve = float (*)(float);

// Checks the operands and, if they are quantized, samples the curve.
Status PrepareCurve(OpContext& node, Curve curve);
template <Curve kCurve>
Status PrepareCurve(OpContext& node) {
  return PrepareCurve(node, kCurve);
}
template <Curve kCurve>
Status EvalCurve(OpContext& node) {
  if (!IsReal(node)) return EvalRule<Int16Table>(node);
  return MapReals(node, [](float x) { return kCurve(x); });
}

// The int16 rule of a function of floats.
template <typename Function>
Status SetInt16Curve(OpContext& node, Function function) {
  RETURN_IF_ERROR(RequireSymmetricIfInt16(node.output(0), "the output"));
  const auto real = [](const Tensor& tensor, int32_t stored) {
    return tensor.quantization.scale() *
           static_cast<float>(stored - tensor.quantization.zero_point());
  };
  const float steps = 65536 / (real(node.output(0), INT16_MAX) - real(node.output(0), INT16_MIN));
  return node.SetParams(
      Int16Table(function, real(node.input(0), INT16_MIN), real(node.input(0), INT16_MAX), steps));
}

constexpr Operator UnaryOperator(OpCode code, TypeSet types, Status (*prepare)(OpContext&),
                                 Status (*eval)(OpContext&)) {
  return {.code = code, .types = types, .in_place = {0}, .prepare = prepare, .eval = eval};
}

}  // namespace darter::ops
