// STABLEHLO_PAD puts a value between the elements of each axis and around them, or crops the edges.

#include "ops/layout/outputs.h"
#include "ops/layout/spread.h"

namespace darter::ops {
namespace {

Status Prepare(OpContext& node) {
  const auto [before, after, between] = node.options<StablehloPadOptions>();
  const Tensor& input = node.input(0);
  RETURN_IF_ERROR(RequireScalar(node.input(1), input.type, "the padding value"));
  for (const std::span<const int64_t> paddings : {before, after, between}) {
    REQUIRE(std::ssize(paddings) == input.rank(),
            "paddings {} must have one entry per axis of input {}", paddings, input.shape);
  }
  Spread spread;
  for (int axis = 0; axis < input.rank(); ++axis) {
    REQUIRE(between[axis] >= 0 && between[axis] < INT32_MAX,
            "interior paddings {} must be from 0 to 2147483646", between);
    RETURN_IF_ERROR(spread.AddAxis(input.dim(axis), between[axis] + 1, before[axis], after[axis]));
  }
  RETURN_IF_ERROR(node.SetParams(spread));
  return SetMovedShape(node, 0, input, spread.shape());
}

Status Eval(OpContext& node) {
  node.params<Spread>().Apply(node.input(0), node.input(1).data, node.output(0));
  return {};
}

}  // namespace

extern const Operator kStablehloPad = {.code = OpCode::kStablehloPad,
                                       .inputs = {2},
                                       .types = kWholeByteTypes,
                                       .prepare = Prepare,
                                       .eval = Eval};

}  // namespace darter::ops
