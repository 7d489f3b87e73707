// EMBEDDING_LOOKUP_SPARSE sums weighted rows of a table into buckets. The ids are the values of a
// sparse tensor, and all but the last coordinate of an id name its bucket.

#include <algorithm>
#include <cmath>

#include "ops/layout/outputs.h"

namespace darter::ops {
namespace {

enum Input { kIds, kCoordinates, kSparseShape, kWeights, kTable };

int BucketRank(const OpContext& node) { return node.input(kCoordinates).dim(1) - 1; }

Status Prepare(OpContext& node) {
  const Tensor& ids = node.input(kIds);
  const Tensor& table = node.input(kTable);
  RETURN_IF_ERROR(RequireType(ids, DType::kInt32, "the ids"));
  RETURN_IF_ERROR(RequireRank(ids, 1, "the ids"));
  ASSIGN_OR_RETURN(const Ints extents, Ints::Of(node.input(kSparseShape), "the dense shape"));
  REQUIRE(extents.size() >= 1 && extents.size() <= kMaxRank,
          "the dense shape must have from 1 to {} axes, not {}", kMaxRank, extents.size());
  const auto rank = static_cast<int>(extents.size());
  RETURN_IF_ERROR(RequireType(node.input(kCoordinates), DType::kInt32, "the indices"));
  RETURN_IF_ERROR(RequireShape(node.input(kCoordinates), {ids.dim(0), rank}, "the indices"));
  RETURN_IF_ERROR(RequireType(node.input(kWeights), DType::kFloat32, "the weights"));
  RETURN_IF_ERROR(RequireShape(node.input(kWeights), ids.shape, "the weights"));
  REQUIRE(table.rank() >= 2, "the table must have at least two axes, not shape {}", table.shape);
  Shape buckets;
  for (int axis = 0; axis < rank - 1; ++axis) {
    ASSIGN_OR_RETURN(const int32_t extent, CheckedExtent(extents[axis]));
    buckets.push_back(extent);
  }
  ASSIGN_OR_RETURN(const Shape shape, JoinShapes(buckets, table.shape.slice(1, table.rank())));
  RETURN_IF_ERROR(
      node.RequestScratch(shape.elements() == 0 ? 0 : buckets.elements() * sizeof(float)));
  return SetMovedShape(node, 0, table, shape);
}

Result<int64_t> BucketOf(const int32_t* coordinates, const Shape& buckets) {
  Index index;
  for (int axis = 0; axis < buckets.rank(); ++axis) {
    REQUIRE(coordinates[axis] >= 0 && coordinates[axis] < buckets[axis],
            "index {} is out of range for an extent of {}", coordinates[axis], buckets[axis]);
    index.push_back(coordinates[axis]);
  }
  return buckets.OffsetOf(index);
}

Status Eval(OpContext& node) {
  const Combiner combiner = node.options<EmbeddingLookupSparseOptions>().combiner;
  const std::span<const int32_t> ids = node.input(kIds).flat<int32_t>();
  const std::span<const float> weights = node.input(kWeights).flat<float>();
  const TensorView<const int32_t> coordinates = node.input(kCoordinates).view<int32_t>();
  const TensorView<const float> table = node.input(kTable).view<float>();
  const std::span<float> output = node.output(0).flat<float>();
  if (output.empty()) return {};
  const Shape buckets = node.output(0).shape.slice(0, BucketRank(node));
  const int64_t width = std::ssize(output) / buckets.elements();
  const std::span<float> totals(node.scratch<float>(), buckets.elements());
  std::ranges::fill(output, 0.0F);
  std::ranges::fill(totals, 0.0F);
  for (size_t i = 0; i < ids.size(); ++i) {
    REQUIRE(ids[i] >= 0 && ids[i] < table.dim(0), "id {} is out of range for a table of {} rows",
            ids[i], table.dim(0));
    ASSIGN_OR_RETURN(const int64_t bucket, BucketOf(&coordinates(i, 0), buckets));
    const float weight = weights[i];
    const float* row = table.data() + ids[i] * width;
    for (int64_t k = 0; k < width; ++k) output[bucket * width + k] += row[k] * weight;
    totals[bucket] += combiner == Combiner::kSqrtN ? weight * weight : weight;
  }
  if (combiner == Combiner::kSum) return {};
  for (size_t bucket = 0; bucket < totals.size(); ++bucket) {
    const float total = combiner == Combiner::kSqrtN ? std::sqrt(totals[bucket]) : totals[bucket];
    for (float& value : output.subspan(bucket * width, width)) {
      value = total == 0 ? 0 : value / total;
    }
  }
  return {};
}

}  // namespace

extern const Operator kEmbeddingLookupSparse = {.code = OpCode::kEmbeddingLookupSparse,
                                                .inputs = {5},
                                                .types = {DType::kFloat32},
                                                .typed_input = kTable,
                                                .value_inputs = {kSparseShape},
                                                .prepare = Prepare,
                                                .eval = Eval};

}  // namespace darter::ops
