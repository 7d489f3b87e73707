// RANGE counts from a start up to, but not including, a limit.

#include <cmath>
#include <type_traits>

#include "ops/layout/outputs.h"

namespace darter::ops {
namespace {

using Types = TypeList<float, int32_t, int64_t>;

template <typename T>
Result<int32_t> Count(T start, T limit, T step) {
  REQUIRE(step > 0 ? start <= limit : step < 0 && start >= limit,
          "steps of {} do not lead from {} to {}", step, start, limit);
  double count = 0;
  if constexpr (std::is_floating_point_v<T>) {
    count = std::ceil((limit - start) / step);
  } else {
    // Unsigned arithmetic holds the distance between any two values.
    const uint64_t sign = step > 0 ? 1 : -1;
    const uint64_t distance = sign * (static_cast<uint64_t>(limit) - static_cast<uint64_t>(start));
    const uint64_t steps = distance == 0 ? 0 : (distance - 1) / (sign * step) + 1;
    count = static_cast<double>(steps);
  }
  REQUIRE(count <= INT32_MAX, "steps of {} from {} to {} are more than 2147483647", step, start,
          limit);
  return static_cast<int32_t>(count);
}

Status Prepare(OpContext& node) {
  const Tensor& start = node.input(0);
  RETURN_IF_ERROR(RequireScalar(start, start.type, "the start"));
  RETURN_IF_ERROR(RequireScalar(node.input(1), start.type, "the limit"));
  RETURN_IF_ERROR(RequireScalar(node.input(2), start.type, "the step"));
  return Types::Visit(start.type, [&]<typename T>(T /*tag*/) -> Status {
    const auto scalar = [&](int i) { return node.input(i).flat<T>()[0]; };
    ASSIGN_OR_RETURN(const int32_t count, Count(scalar(0), scalar(1), scalar(2)));
    return SetMovedShape(node, 0, start, {count});
  });
}

// Floats are summed step by step, so that they round as LiteRT's do.
Status Eval(OpContext& node) {
  return Types::Visit(node.input(0).type, [&]<typename T>(T /*tag*/) {
    const std::span<T> values = node.output(0).flat<T>();
    const T start = node.input(0).flat<T>()[0];
    const T step = node.input(2).flat<T>()[0];
    for (size_t i = 0; i < values.size(); ++i) values[i] = i == 0 ? start : values[i - 1] + step;
  });
}

}  // namespace

extern const Operator kRange = {.code = OpCode::kRange,
                                .inputs = {3},
                                .types = Types::kSet,
                                .value_inputs = {0, 1, 2},
                                .prepare = Prepare,
                                .eval = Eval};

}  // namespace darter::ops
