// ARG_MAX and ARG_MIN give the first position of the extreme along an axis, passing over NaN.

#include "ops/elementwise/numbers.h"
#include "ops/layout/outputs.h"
#include "ops/reduce/reduce.h"

namespace darter::ops {
namespace {

using Numbers = TypeList<float, int8_t, uint8_t, int16_t, int32_t, int64_t>;

using Lanes = ArgExtremeParams;

Status Prepare(OpContext& node) {
  const Shape& shape = node.input(0).shape;
  RETURN_IF_ERROR(RequireWideIndices(node.output(0)));
  ASSIGN_OR_RETURN(const int axis, AxisFrom(node.input(1), shape.rank()));
  REQUIRE(shape[axis] > 0, "axis {} of input {} must not be empty", axis, shape);
  const Shape inner = shape.slice(axis + 1, shape.rank());
  ASSIGN_OR_RETURN(const Shape reduced, JoinShapes(shape.slice(0, axis), inner));
  RETURN_IF_ERROR(node.SetParams(Lanes{shape[axis], inner.elements()}));
  return node.SetShape(0, reduced);
}

// Elements are stored as T and compared as Value.
template <bool kLargest, typename Value, typename T>
int32_t PositionOfExtreme(const T* lane, Lanes lanes) {
  int32_t position = 0;
  auto extreme = static_cast<Value>(*lane);
  for (int32_t i = 1; i < lanes.length; ++i) {
    const auto value = static_cast<Value>(lane[i * lanes.stride]);
    if ((kLargest ? value > extreme : value < extreme) || (IsNan(extreme) && !IsNan(value))) {
      extreme = value;
      position = i;
    }
  }
  return position;
}

template <bool kLargest, typename T, typename Value = T>
void FindExtremes(OpContext& node) {
  const Lanes lanes = node.params<Lanes>();
  Tensor& output = node.output(0);
  const T* block = Elements<T>(node.input(0));
  const int64_t count = output.elements();
  for (int64_t at = 0; at < count; block += lanes.length * lanes.stride) {
    for (int64_t lane = 0; lane < lanes.stride; ++lane, ++at) {
      SetIndex(output, at, PositionOfExtreme<kLargest, Value>(block + lane, lanes));
    }
  }
}

template <bool kLargest>
Status Eval(OpContext& node) {
  if (node.input(0).type == DType::kBool) {
    FindExtremes<kLargest, uint8_t, bool>(node);
    return {};
  }
  return Numbers::Visit(node.input(0).type,
                        [&]<typename T>(T) { FindExtremes<kLargest, T>(node); });
}

constexpr Operator Finding(OpCode code, Status (*eval)(OpContext&)) {
  return {.code = code,
          .inputs = {2},
          .types = Numbers::kSet | TypeSet{DType::kBool},
          .value_inputs = {1},
          .prepare = Prepare,
          .eval = eval};
}

}  // namespace

extern const Operator kArgMax = Finding(OpCode::kArgMax, Eval<true>);
extern const Operator kArgMin = Finding(OpCode::kArgMin, Eval<false>);

}  // namespace darter::ops
