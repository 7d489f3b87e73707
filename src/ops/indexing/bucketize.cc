// BUCKETIZE counts, for each element, the boundaries that are not above it.

#include <algorithm>

#include "ops/operands.h"
#include "ops/param_span.h"

namespace darter::ops {
namespace {

using Types = TypeList<float, double, int32_t, int64_t>;

Status Prepare(OpContext& node) {
  const std::span<const float> given = node.options<BucketizeOptions>().boundaries;
  const auto descent = std::ranges::is_sorted_until(given);
  REQUIRE(descent == given.end(), "the boundaries must be in ascending order, but {} follows {}",
          descent[0], descent[-1]);
  ASSIGN_OR_RETURN(const std::span<float> boundaries, node.NewArray<float>(given.size()));
  std::ranges::copy(given, boundaries.begin());
  RETURN_IF_ERROR(node.SetParams(ParamSpan<const float>(boundaries)));
  RETURN_IF_ERROR(RequireType(node.output(0), DType::kInt32, "the output"));
  return node.SetShape(0, node.input(0).shape);
}

// Integers are compared as floats, as in TensorFlow.
Status Eval(OpContext& node) {
  const auto& boundaries = node.params<ParamSpan<const float>>();
  return Types::Visit(node.input(0).type, [&]<typename T>(T /*tag*/) {
    int32_t* bucket = node.output(0).view<int32_t>().data();
    for (const T value : node.input(0).flat<T>()) {
      const float* above = std::upper_bound(boundaries.begin(), boundaries.end(), value);
      *bucket++ = static_cast<int32_t>(above - boundaries.begin());
    }
  });
}

}  // namespace

extern const Operator kBucketize = {
    .code = OpCode::kBucketize, .types = Types::kSet, .prepare = Prepare, .eval = Eval};

}  // namespace darter::ops
