// TOPK_V2 gives the k largest values of each row, and their positions. Equal values keep their
// order, and NaN comes last.

#include <algorithm>
#include <numeric>

#include "ops/elementwise/numbers.h"
#include "ops/operands.h"

namespace darter::ops {
namespace {

using Numbers = TypeList<float, int8_t, uint8_t, int16_t, int32_t, int64_t>;

Status Prepare(OpContext& node) {
  Shape shape = node.input(0).shape;
  REQUIRE(shape.rank() > 0, "the input must have at least one axis");
  RETURN_IF_ERROR(RequireType(node.output(0), node.input(0).type, "the output of values"));
  const DType index_type = node.output(1).type;
  REQUIRE(index_type == DType::kInt32 || index_type == DType::kInt64 ||
              (index_type == DType::kInt16 && shape.back() - 1 <= INT16_MAX),
          "the output of indices is {}, which cannot index rows of {}", index_type, shape.back());
  ASSIGN_OR_RETURN(const Ints k, Ints::Of(node.input(1), "k"));
  REQUIRE(k.size() == 1, "k must have one element, not shape {}", node.input(1).shape);
  REQUIRE(k[0] >= 0 && k[0] <= shape.back(), "k must be from 0 to {}, not {}", shape.back(), k[0]);
  shape.back() = static_cast<int32_t>(k[0]);
  RETURN_IF_ERROR(node.RequestScratch(std::min(k[0], shape.elements()) * sizeof(int32_t)));
  RETURN_IF_ERROR(node.SetShape(0, shape));
  return node.SetShape(1, shape);
}

// Keeps the best positions so far in a heap, the worst of them on top.
template <typename T>
void FindBest(const T* row, int32_t length, std::span<int32_t> best) {
  const auto precedes = [row](int32_t a, int32_t b) {
    if (IsNan(row[a]) != IsNan(row[b])) return IsNan(row[b]);
    return row[a] > row[b] || (!(row[a] < row[b]) && a < b);
  };
  std::iota(best.begin(), best.end(), 0);
  std::make_heap(best.begin(), best.end(), precedes);
  for (auto i = static_cast<int32_t>(best.size()); i < length; ++i) {
    if (!precedes(i, best.front())) continue;
    std::pop_heap(best.begin(), best.end(), precedes);
    best.back() = i;
    std::push_heap(best.begin(), best.end(), precedes);
  }
  std::sort_heap(best.begin(), best.end(), precedes);
}

Status Eval(OpContext& node) {
  Tensor& values = node.output(0);
  const int32_t length = node.input(0).shape.back();
  const int64_t count = values.elements();
  return Numbers::Visit(values.type, [&]<typename T>(T) {
    const T* row = Elements<T>(node.input(0));
    for (int64_t at = 0; at < count; row += length) {
      const std::span<int32_t> best(node.scratch<int32_t>(), values.shape.back());
      FindBest(row, length, best);
      for (const int32_t position : best) {
        Elements<T>(values)[at] = row[position];
        SetIndex(node.output(1), at++, position);
      }
    }
  });
}

}  // namespace

extern const Operator kTopkV2 = {.code = OpCode::kTopkV2,
                                 .inputs = {2},
                                 .outputs = {2},
                                 .types = Numbers::kSet,
                                 .value_inputs = {1},
                                 .prepare = Prepare,
                                 .eval = Eval};

}  // namespace darter::ops
