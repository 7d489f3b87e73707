#include "ops/indexing/picks.h"

#include "ops/layout/outputs.h"
#include "ops/layout/runs.h"

namespace darter::ops {
namespace {

using IndexTypes = TypeList<int16_t, int32_t, int64_t>;

// Calls visit(offset) with the start of each run, in the order of the output.
template <typename Visitor>
void ForEachRun(const Picks& picks, Visitor visit) {
  if (picks.starts.empty() || picks.run == 0) return;
  const size_t share = picks.starts.size() / picks.batches;
  for (int64_t batch = 0; batch < picks.batches; ++batch) {
    const std::span<const int64_t> starts = picks.starts.subspan(batch * share, share);
    for (int64_t row = 0; row < picks.rows; ++row) {
      const int64_t row_start = (batch * picks.rows + row) * picks.row_length;
      for (const int64_t start : starts) visit(row_start + start);
    }
  }
}

template <typename Visitor>
void ForEachElement(const Picks& picks, Visitor visit) {
  ForEachRun(picks, [&](int64_t start) {
    for (int64_t i = 0; i < picks.run; ++i) visit(start + i);
  });
}

}  // namespace

Status CopyPicks(OpContext& node, const Tensor& source, const Picks& picks) {
  Tensor& output = node.output(0);
  if (source.type == DType::kString) {
    const StringsView strings(source);
    return WriteStrings(node, 0, output.shape, [&](auto emit) {
      ForEachElement(picks, [&](int64_t offset) { emit(strings[offset]); });
    });
  }
  const int64_t bits = BitsOf(source.type);
  if (picks.run * bits % 8 != 0) {
    const SubByteView from(source);
    SubByteView to(output);
    ForEachElement(picks, [&, next = int64_t{0}](int64_t i) mutable { to.Set(next++, from[i]); });
    ClearUnusedBits(output);
  } else if (const size_t bytes = picks.run * bits / 8; bytes > 0) {
    VisitRun(bytes, [&](auto copy) {
      ForEachRun(picks,
                 [=, from = source.raw().data(), to = output.raw().data()](int64_t start) mutable {
                   copy(to, from + ((start * bits) >> 3));
                   to += bytes;
                 });
    });
  }
  return {};
}

Status PrepareOffsets(OpContext& node, const Tensor& indices, int64_t count) {
  REQUIRE(IndexTypes::kSet.contains(indices.type),
          "the indices must be int16, int32 or int64, not {}", indices.type);
  return node.RequestScratch(count * sizeof(int64_t));
}

Result<std::span<const int64_t>> OffsetsOfIndices(OpContext& node, const Tensor& indices,
                                                  int64_t count, const Shape& shape, int depth) {
  const std::span<int64_t> offsets(node.scratch<int64_t>(), count);
  const Placement placement = Placement::In(shape);
  const auto convert = [&]<typename T>(T /*tag*/) -> Status {
    const T* index = indices.view<T>().data();
    for (int64_t& result : offsets) {
      int64_t offset = 0;
      for (int axis = 0; axis < depth; ++axis, ++index) {
        REQUIRE(*index >= 0 && *index < shape[axis], "index {} is out of range for an extent of {}",
                *index, shape[axis]);
        offset += *index * placement.strides[axis];
      }
      result = offset;
    }
    return {};
  };
  RETURN_IF_ERROR(IndexTypes::Visit(indices.type, convert));
  return std::span<const int64_t>(offsets);
}

}  // namespace darter::ops
