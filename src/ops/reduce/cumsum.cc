// CUMSUM gives running sums along an axis, in either direction, with or without the current term.

#include "ops/elementwise/unary.h"
#include "ops/layout/outputs.h"

namespace darter::ops {
namespace {

using Numbers = TypeList<float, int32_t, int64_t>;

Status Prepare(OpContext& node) {
  ASSIGN_OR_RETURN(const int axis, AxisFrom(node.input(1), node.input(0).rank()));
  RETURN_IF_ERROR(node.SetParams(axis));
  return PrepareUnary(node);
}

template <typename T>
void Accumulate(TensorView<const T> input, int axis, CumsumOptions options, T* output) {
  const int32_t length = input.dim(axis);
  const int64_t width = input.shape().elements(axis + 1, input.shape().rank());
  const int64_t step = options.reverse ? -width : width;
  const int64_t lag = options.exclusive ? step : 0;
  const T* terms = input.data();
  const int64_t count = input.size();
  for (int64_t block = 0; block < count; block += length * width) {
    int64_t first = options.reverse ? block + (length - 1) * width : block;
    for (int64_t i = first; i < first + width; ++i) output[i] = options.exclusive ? T{0} : terms[i];
    for (int32_t position = 1; position < length; ++position) {
      first += step;
      for (int64_t i = first; i < first + width; ++i) {
        output[i] = kPlus(output[i - step], terms[i - lag]);
      }
    }
  }
}

Status Eval(OpContext& node) {
  return Numbers::Visit(node.input(0).type, [&]<typename T>(T) {
    Accumulate(node.input(0).view<T>(), node.params<int>(), node.options<CumsumOptions>(),
               Elements<T>(node.output(0)));
  });
}

}  // namespace

extern const Operator kCumsum = {.code = OpCode::kCumsum,
                                 .inputs = {2},
                                 .types = Numbers::kSet,
                                 .value_inputs = {1},
                                 .prepare = Prepare,
                                 .eval = Eval};

}  // namespace darter::ops
