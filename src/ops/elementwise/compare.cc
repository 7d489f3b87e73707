// The six comparisons. They share their loops: each is the set of orderings that it accepts.

#include "ops/elementwise/compare.h"

#include "darter/packed_views.h"
#include "ops/elementwise/binary.h"

namespace darter::ops {
namespace {

using Numbers = TypeList<float, Float16, BFloat16, int8_t, uint8_t, int16_t, int32_t, int64_t>;

bool ComparesReals(const OpContext& node) {
  return IsQuantized(node.input(0)) || IsQuantized(node.input(1));
}

Status Prepare(OpContext& node, Accepted accepted) {
  RETURN_IF_ERROR(RequireType(node.input(1), node.input(0).type, "the second input"));
  RETURN_IF_ERROR(RequireType(node.output(0), DType::kBool, "the output"));
  RETURN_IF_ERROR(SetBroadcastShape(node));
  if (!ComparesReals(node)) return node.SetParams(Comparison{accepted});
  RETURN_IF_ERROR(RequirePerTensorQuantization(node.input(0), "the input"));
  RETURN_IF_ERROR(RequirePerTensorQuantization(node.input(1), "the second input"));
  const auto scale = [](const Quantization& from) {
    return CommonScale{from.zero_point(), 8, Multiplier::From(from.scale())};
  };
  return node.SetParams(
      Comparison{accepted, scale(node.input(0).quantization), scale(node.input(1).quantization)});
}

void CompareStrings(OpContext& node, Accepted accepted) {
  const Tensor& first = node.input(0);
  const Tensor& second = node.input(1);
  const StringsView a(first);
  const StringsView b(second);
  bool* output = Elements<bool>(node.output(0));
  for (BroadcastRuns run(node.output(0).shape, {first.shape, second.shape}); !run.done();
       run.Next()) {
    for (int64_t i = 0; i < run.length(); ++i) {
      *output++ = accepted(a[run.offset(0) + i * run.step(0)], b[run.offset(1) + i * run.step(1)]);
    }
  }
}

// Eight fraction bits would not tell neighbouring int16 values apart; a double is exact.
void CompareInt16Reals(OpContext& node, Accepted accepted) {
  const auto real = [](const Quantization& from) {
    return [scale = double{from.scale()}, zero_point = from.zero_point()](int32_t stored) {
      return scale * (stored - zero_point);
    };
  };
  const auto first = real(node.input(0).quantization);
  const auto second = real(node.input(1).quantization);
  MapBinary<int16_t, int16_t, bool>(
      node, [=](int32_t a, int32_t b) { return accepted(first(a), second(b)); });
}

Status Eval(OpContext& node) {
  const auto& params = node.params<Comparison>();
  const Accepted accepted = params.accepted;
  const DType type = node.input(0).type;
  if (type == DType::kString) {
    CompareStrings(node, accepted);
  } else if (type == DType::kBool) {
    MapBinary<uint8_t>(node, [accepted](uint8_t a, uint8_t b) { return accepted(a != 0, b != 0); });
  } else if (!ComparesReals(node)) {
    return Numbers::Visit(type, [&]<typename T>(T) { MapBinary<T, T, bool>(node, accepted); });
  } else if (type == DType::kInt16) {
    CompareInt16Reals(node, accepted);
  } else {
    return TypeList<int8_t, uint8_t>::Visit(type, [&]<typename T>(T) {
      MapBinary<T, T, bool>(node, [params](int32_t a, int32_t b) {
        return params.accepted(params.first(a), params.second(b));
      });
    });
  }
  return {};
}

template <Accepted kAccepted>
constexpr Operator Comparing(OpCode code, TypeSet other_types = {}) {
  return BinaryOperator(
      code, Numbers::kSet | other_types, [](OpContext& node) { return Prepare(node, kAccepted); },
      Eval);
}

constexpr TypeSet kUnorderedTypes = {DType::kBool, DType::kString};

}  // namespace

extern const Operator kEqual = Comparing<Accepted{.equal = true}>(OpCode::kEqual, kUnorderedTypes);
extern const Operator kNotEqual =
    Comparing<Accepted{.less = true, .greater = true, .unordered = true}>(OpCode::kNotEqual,
                                                                          kUnorderedTypes);
extern const Operator kLess = Comparing<Accepted{.less = true}>(OpCode::kLess);
extern const Operator kLessEqual =
    Comparing<Accepted{.less = true, .equal = true}>(OpCode::kLessEqual);
extern const Operator kGreater = Comparing<Accepted{.greater = true}>(OpCode::kGreater);
extern const Operator kGreaterEqual =
    Comparing<Accepted{.equal = true, .greater = true}>(OpCode::kGreaterEqual);

}  // namespace darter::ops
