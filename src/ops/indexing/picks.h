#pragma once

// The copy that the gathering operators share, once they have checked their indices.

#include <cstdint>
#include <span>

#include "darter/operator.h"

namespace darter::ops {

// The source is `batches` times `rows` rows of `row_length` elements. From each row of a batch,
// the runs that begin at that batch's share of `starts` are taken, one after another.
struct Picks {
  int64_t batches = 1;
  int64_t rows = 1;
  int64_t row_length = 0;
  std::span<const int64_t> starts{};
  int64_t run = 0;
};

// Writes output 0, which has the source's type.
Status CopyPicks(OpContext& node, const Tensor& source, const Picks& picks);

// Checks the type of `indices`, and asks for scratch for `count` offsets.
Status PrepareOffsets(OpContext& node, const Tensor& indices, int64_t count);

// Reads `indices` as `count` tuples of coordinates along the leading `depth` axes of `shape`, and
// gives the offset of the slice that each one names. Fails on a coordinate that is out of range.
Result<std::span<const int64_t>> OffsetsOfIndices(OpContext& node, const Tensor& indices,
                                                  int64_t count, const Shape& shape, int depth);

}  // namespace darter::ops
