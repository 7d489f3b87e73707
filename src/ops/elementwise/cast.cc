// CAST converts values to another type, and BITCAST reads their bytes as one.

#include "ops/elementwise/convert.h"
#include "ops/layout/outputs.h"

namespace darter::ops {
namespace {

Status PrepareCast(OpContext& node) {
  REQUIRE(kFixedSizeTypes.contains(node.output(0).type), "nothing can be cast to {}",
          node.output(0).type);
  return node.SetShape(0, node.input(0).shape);
}

Status EvalCast(OpContext& node) { return ConvertElements(node.input(0), node.output(0)); }

// A narrower type adds a last axis, and a wider one consumes it.
Status PrepareBitcast(OpContext& node) {
  const Tensor& input = node.input(0);
  const DType type = node.output(0).type;
  REQUIRE(kWholeByteTypes.contains(type), "nothing can be bitcast to {}", type);
  const int from = BitsOf(input.type);
  const int to = BitsOf(type);
  Shape shape = input.shape;
  if (from > to) {
    ASSIGN_OR_RETURN(shape, InsertAxis(shape, shape.rank(), from / to));
  } else if (from < to) {
    REQUIRE(shape.rank() > 0 && shape.back() == to / from,
            "to make {} from {}, the last extent of input {} must be {}", type, input.type, shape,
            to / from);
    shape = shape.slice(0, shape.rank() - 1);
  }
  return node.SetShape(0, shape);
}

Status EvalBitcast(OpContext& node) {
  CopyBytes(node.output(0).data, node.input(0).data, node.output(0).bytes);
  return {};
}

}  // namespace

extern const Operator kCast = {.code = OpCode::kCast,
                               .types = kFixedSizeTypes,
                               .in_place = {0},
                               .prepare = PrepareCast,
                               .eval = EvalCast};
extern const Operator kBitcast = {.code = OpCode::kBitcast,
                                  .types = kWholeByteTypes,
                                  .prepare = PrepareBitcast,
                                  .eval = EvalBitcast};

}  // namespace darter::ops
