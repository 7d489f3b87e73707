#include "graph/validate_tensor.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/check.h"
#include "darter/packed_views.h"
#include "format/rules.h"
#include "ops/scaled_runs.h"

namespace darter {
namespace {

Status ValidateHolder(const Subgraph& subgraph, int32_t index, const Tensor& values,
                      const char* role) {
  REQUIRE(index >= 0 && index < std::ssize(subgraph.tensors),
          "its block {}, tensor {}, do not exist", role, index);
  const TensorInfo& holder = subgraph.tensors[index];
  RETURN_IF_ERROR(ByteSize(values.type, values.shape).status());
  REQUIRE(holder.is_constant() && holder.sparsity == nullptr && holder.tensor.data == values.data &&
              holder.tensor.type == values.type &&
              ByteSize(holder.tensor.type, holder.tensor.shape).ok() &&
              holder.tensor.elements() == values.elements(),
          "its block {}, tensor {}, must be a dense {} constant of {} elements", role, index,
          values.type, values.elements());
  return {};
}

Status ValidateBlocks(const Subgraph& subgraph, const TensorInfo& info) {
  const BlockQuantization* blocks = info.tensor.quantization.blocks;
  REQUIRE(
      (blocks != nullptr) == (info.block_scales != kOmitted) &&
          (blocks != nullptr && blocks->has_zero_points()) == (info.block_zero_points != kOmitted),
      "the scales and zero points of blocks, and nothing else, must name their constants");
  if (blocks == nullptr) return {};
  RETURN_IF_ERROR(ops::RequireBlocksFit(info.tensor));
  RETURN_IF_ERROR(ValidateHolder(subgraph, info.block_scales, blocks->scales, "scales"));
  if (!blocks->has_zero_points()) return {};
  return ValidateHolder(subgraph, info.block_zero_points, blocks->zero_points, "zero points");
}

// The extents of a sparse tensor's own axes, counted in blocks, and then those of a block.
using SparseExtents = std::array<int32_t, size_t{2} * kMaxRank>;

Result<SparseExtents> ExtentsOf(const Sparsity& sparsity, const Shape& shape) {
  const std::span<const int32_t> order = sparsity.traversal_order;
  const size_t rank = shape.rank();
  REQUIRE(sparsity.block_map.size() <= rank && order.size() == rank + sparsity.block_map.size() &&
              sparsity.axes.size() == order.size(),
          "its sparsity must describe each axis of shape {} and of a block once", shape);
  SparseExtents extents{};
  std::ranges::copy(shape, extents.begin());
  for (size_t level = 0; level < order.size(); ++level) {
    const size_t axis = order[level];
    REQUIRE(axis < order.size() && (axis < rank) == (level < rank) &&
                std::ranges::count(order, order[level]) == 1,
            "traversal order {} must list each axis once, those of a block last", order);
    if (axis < rank) continue;
    const size_t blocked = sparsity.block_map[axis - rank];
    const int32_t block = sparsity.axes[level].dense_size;
    REQUIRE(blocked < rank && block > 0 && extents[blocked] % block == 0,
            "a sparse block of {} does not divide axis {} of shape {}", block,
            sparsity.block_map[axis - rank], shape);
    extents[blocked] /= block;
    extents[axis] = block;
  }
  return extents;
}

// How many entries an axis has in all, given how many the axes before it have.
Result<int64_t> CountEntries(const Sparsity::Axis& axis, int32_t extent, int64_t parents) {
  if (axis.segments.empty()) {
    REQUIRE(axis.dense_size == extent, "a dense axis has size {}, not {}", axis.dense_size, extent);
    return parents * extent;
  }
  REQUIRE(std::ssize(axis.segments) == parents + 1 && axis.segments.front() == 0 &&
              std::ranges::is_sorted(axis.segments) &&
              axis.segments.back() == std::ssize(axis.indices),
          "a sparse axis needs {} segment bounds that rise from 0 to its {} indices", parents + 1,
          axis.indices.size());
  for (const int32_t index : axis.indices) {
    REQUIRE(index >= 0 && index < extent, "sparse index {} is outside an axis of {}", index,
            extent);
  }
  REQUIRE(std::ssize(axis.indices) <= parents * extent,
          "a sparse axis has {} indices for only {} places", axis.indices.size(), parents * extent);
  return std::ssize(axis.indices);
}

Status ValidateSparseData(const Sparsity& sparsity, const Tensor& tensor) {
  REQUIRE(BitsOf(tensor.type) > 0, "a {} tensor cannot be sparse", tensor.type);
  ASSIGN_OR_RETURN(const SparseExtents extents, ExtentsOf(sparsity, tensor.shape));
  int64_t stored = 1;
  for (size_t level = 0; level < sparsity.axes.size(); ++level) {
    const int32_t extent = extents[sparsity.traversal_order[level]];
    ASSIGN_OR_RETURN(stored, CountEntries(sparsity.axes[level], extent, stored));
  }
  REQUIRE(std::cmp_less_equal((stored * BitsOf(tensor.type) + 7) / 8, tensor.bytes),
          "its {} bytes do not hold {} stored {} elements", tensor.bytes, stored, tensor.type);
  return {};
}

Status ValidateData(const TensorInfo& info, size_t dense_bytes) {
  const Tensor& tensor = info.tensor;
  REQUIRE(!info.is_variable, "a variable cannot have constant data");
  RETURN_IF_ERROR(ValidateValues(tensor));
  if (info.sparsity != nullptr) return ValidateSparseData(*info.sparsity, tensor);
  if (tensor.type == DType::kString) return StringsView::Check(tensor.raw(), tensor.elements());
  REQUIRE(tensor.bytes == dense_bytes, "it has {} bytes of data, but {} {} takes {}", tensor.bytes,
          tensor.type, tensor.shape, dense_bytes);
  return {};
}

}  // namespace

Status ValidateTensor(const Subgraph& subgraph, const TensorInfo& info) {
  ASSIGN_OR_RETURN(const size_t dense_bytes, ByteSize(info.tensor.type, info.tensor.shape));
  RETURN_IF_ERROR(ValidateAffine(info.tensor));
  RETURN_IF_ERROR(ValidateBlocks(subgraph, info));
  if (info.is_constant()) return ValidateData(info, dense_bytes);
  REQUIRE(info.sparsity == nullptr, "only a constant can be sparse");
  return {};
}

}  // namespace darter
