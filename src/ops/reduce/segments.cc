// SEGMENT_SUM and the UNSORTED_SEGMENT_ operators combine the slices of the input that share an id.

#include <algorithm>
#include <limits>

#include "ops/elementwise/numbers.h"
#include "ops/layout/outputs.h"

namespace darter::ops {
namespace {

using Numbers = TypeList<float, int32_t>;

Status SetSegmentedShape(OpContext& node, int64_t segments) {
  const Tensor& data = node.input(0);
  const Tensor& ids = node.input(1);
  REQUIRE(ids.rank() <= data.rank() && ids.shape == data.shape.slice(0, ids.rank()),
          "segment ids {} must match the leading axes of input {}", ids.shape, data.shape);
  ASSIGN_OR_RETURN(const int32_t extent, CheckedExtent(segments));
  ASSIGN_OR_RETURN(const Shape shape,
                   InsertAxis(data.shape.slice(ids.rank(), data.rank()), 0, extent));
  return SetMovedShape(node, 0, data, shape);
}

Status PrepareSorted(OpContext& node) {
  RETURN_IF_ERROR(RequireType(node.input(1), DType::kInt32, "the segment ids"));
  RETURN_IF_ERROR(RequireRank(node.input(1), 1, "the segment ids"));
  int64_t last = -1;
  for (const int32_t id : node.input(1).flat<int32_t>()) {
    REQUIRE(id >= 0 && id >= last, "segment ids must be sorted and not negative, but one is {}",
            id);
    last = id;
  }
  return SetSegmentedShape(node, last + 1);
}

Status PrepareUnsorted(OpContext& node) {
  RETURN_IF_ERROR(RequireType(node.input(1), DType::kInt32, "the segment ids"));
  RETURN_IF_ERROR(RequireScalar(node.input(2), DType::kInt32, "the number of segments"));
  return SetSegmentedShape(node, node.input(2).flat<int32_t>()[0]);
}

// A negative id drops its slice, and an empty segment keeps the initial value.
template <auto kInitial, auto kCombine>
Status Eval(OpContext& node) {
  Tensor& output = node.output(0);
  const int64_t width = output.shape.elements(1, output.rank());
  return Numbers::Visit(output.type, [&]<typename T>(T tag) -> Status {
    std::fill_n(Elements<T>(output), output.elements(), kInitial(tag));
    const T* slice = Elements<T>(node.input(0));
    for (const int32_t id : node.input(1).flat<int32_t>()) {
      REQUIRE(id < output.dim(0), "segment id {} is out of range for {} segments", id,
              output.dim(0));
      if (id >= 0) {
        T* segment = Elements<T>(output) + id * width;
        std::transform(segment, segment + width, slice, segment, kCombine);
      }
      slice += width;
    }
    return {};
  });
}

constexpr auto kZero = []<typename T>(T) { return T{0}; };
constexpr auto kOne = []<typename T>(T) { return T{1}; };
constexpr auto kLowest = []<typename T>(T) { return std::numeric_limits<T>::lowest(); };
constexpr auto kHighest = []<typename T>(T) { return std::numeric_limits<T>::max(); };

constexpr Operator Unsorted(OpCode code, Status (*eval)(OpContext&)) {
  return {.code = code,
          .inputs = {3},
          .types = Numbers::kSet,
          .value_inputs = {2},
          .prepare = PrepareUnsorted,
          .eval = eval};
}

}  // namespace

extern const Operator kSegmentSum = {.code = OpCode::kSegmentSum,
                                     .inputs = {2},
                                     .types = Numbers::kSet,
                                     .value_inputs = {1},
                                     .prepare = PrepareSorted,
                                     .eval = Eval<kZero, kPlus>};
extern const Operator kUnsortedSegmentSum =
    Unsorted(OpCode::kUnsortedSegmentSum, Eval<kZero, kPlus>);
extern const Operator kUnsortedSegmentProd =
    Unsorted(OpCode::kUnsortedSegmentProd, Eval<kOne, kTimes>);
extern const Operator kUnsortedSegmentMax =
    Unsorted(OpCode::kUnsortedSegmentMax, Eval<kLowest, kLarger>);
extern const Operator kUnsortedSegmentMin =
    Unsorted(OpCode::kUnsortedSegmentMin, Eval<kHighest, kSmaller>);

}  // namespace darter::ops
