// WHERE lists the coordinates of the elements that are not zero.

#include <algorithm>

#include "ops/elementwise/numbers.h"
#include "ops/operands.h"

namespace darter::ops {
namespace {

using Types = TypeList<float, int8_t, uint8_t, int32_t, uint32_t, int64_t>;

Status Prepare(OpContext& node) { return RequireType(node.output(0), DType::kInt64, "the output"); }

Status Eval(OpContext& node) {
  const Tensor& input = node.input(0);
  const DType stored = input.type == DType::kBool ? DType::kUInt8 : input.type;
  return Types::Visit(stored, [&]<typename T>(T zero) -> Status {
    const std::span<const T> values(Elements<T>(input), input.elements());
    ASSIGN_OR_RETURN(const int32_t count,
                     CheckedExtent(std::ssize(values) - std::ranges::count(values, zero)));
    RETURN_IF_ERROR(node.SetShape(0, {count, input.rank()}));
    int64_t* coordinates = node.output(0).view<int64_t>().data();
    const T* value = values.data();
    for (const Index& at : Indices(input.shape)) {
      if (*value++ != zero) coordinates = std::ranges::copy(at, coordinates).out;
    }
    return {};
  });
}

}  // namespace

extern const Operator kWhere = {.code = OpCode::kWhere,
                                .types = Types::kSet | TypeSet{DType::kBool},
                                .traits = {OpTrait::kSizedInEval},
                                .prepare = Prepare,
                                .eval = Eval};

}  // namespace darter::ops
