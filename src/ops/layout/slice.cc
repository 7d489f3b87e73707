// SLICE takes a box out of a tensor. STRIDED_SLICE is Python's subscript notation.

#include "ops/layout/slice.h"

#include <algorithm>
#include <bit>

#include "ops/layout/outputs.h"

namespace darter::ops {
namespace {

// The elements that are taken from one axis.
struct Range {
  int64_t begin;
  int64_t step;
  int64_t count;
};

void AppendRange(SliceParams& params, Range range) {
  params.begin.push_back(static_cast<int32_t>(range.count > 0 ? range.begin : 0));
  params.step.push_back(static_cast<int32_t>(range.count > 1 ? range.step : 1));
  params.extents.push_back(static_cast<int32_t>(range.count));
}

Status PrepareSlice(OpContext& node) {
  const Tensor& input = node.input(0);
  ASSIGN_OR_RETURN(const Ints begin, Ints::Of(node.input(1), "the begin"));
  ASSIGN_OR_RETURN(const Ints size, Ints::Of(node.input(2), "the size"));
  REQUIRE(begin.size() == input.rank() && size.size() == input.rank(),
          "the begin and the size need one element per axis of input {}", input.shape);
  SliceParams params;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const int64_t first = begin[axis];
    const int64_t extent = input.dim(axis);
    REQUIRE(first >= 0 && first <= extent && size[axis] >= -1 && size[axis] <= extent - first,
            "begin {} and size {} do not fit axis {} of input {}", first, size[axis], axis,
            input.shape);
    AppendRange(params, {first, 1, size[axis] == -1 ? extent - first : size[axis]});
  }
  RETURN_IF_ERROR(node.SetParams(params));
  return SetMovedShape(node, 0, input, params.extents);
}

// One entry of a STRIDED_SLICE that applies to an axis of the input.
struct Subscript {
  int64_t begin;
  int64_t end;
  int64_t step;
  bool open_begin;
  bool open_end;
  bool end_is_length;
};

Result<Range> ResolveIndex(const Subscript& subscript, int64_t extent) {
  const int64_t index = subscript.open_begin ? 0 : subscript.begin;
  REQUIRE(index >= -extent && index < extent, "index {} is out of range for an extent of {}", index,
          extent);
  return Range{index < 0 ? index + extent : index, 1, 1};
}

Result<Range> ResolveRange(const Subscript& subscript, int64_t extent) {
  const int64_t step = subscript.step;
  const int64_t start = step > 0 ? 0 : extent - 1;
  const int64_t stop = step > 0 ? extent : -1;
  const auto position = [&](int64_t index) {
    return std::clamp(index < 0 ? index + extent : index, std::min(start, stop),
                      std::max(start, stop));
  };
  const int64_t begin = subscript.open_begin ? start : position(subscript.begin);
  const auto count = [step](int64_t length) -> int64_t {
    if (step > 0) return length > 0 ? (length - 1) / step + 1 : 0;
    return length < 0 ? (length + 1) / step + 1 : 0;
  };
  const int64_t available = count(stop - begin);
  if (subscript.open_end) return Range{begin, step, available};
  if (!subscript.end_is_length) return Range{begin, step, count(position(subscript.end) - begin)};
  const int64_t wanted = count(std::max(subscript.end, -INT64_MAX));
  REQUIRE(wanted <= available, "begin {} and length {} do not fit an extent of {}", subscript.begin,
          subscript.end, extent);
  return Range{begin, step, wanted};
}

Status PrepareStridedSlice(OpContext& node) {
  constexpr int kMaxEntries = 31;
  const auto options = node.options<StridedSliceOptions>();
  const Tensor& input = node.input(0);
  ASSIGN_OR_RETURN(const Ints begin, Ints::Of(node.input(1), "the begin"));
  ASSIGN_OR_RETURN(const Ints end, Ints::Of(node.input(2), "the end"));
  ASSIGN_OR_RETURN(const Ints steps, Ints::Of(node.input(3), "the strides"));
  REQUIRE(end.size() == begin.size() && steps.size() == begin.size() && begin.size() <= kMaxEntries,
          "the begin, end and strides must have one length, of at most {}, not {}, {} and {}",
          kMaxEntries, begin.size(), end.size(), steps.size());
  const auto entries = static_cast<int>(begin.size());
  const uint32_t all = (uint32_t{1} << entries) - 1;
  const uint32_t ellipsis = options.ellipsis_mask & all;
  const int indexed = entries - std::popcount((options.new_axis_mask & all) | ellipsis);
  REQUIRE(std::popcount(ellipsis) <= 1, "there may be only one ellipsis");
  REQUIRE(indexed <= input.rank(), "{} indices are too many for input {}", indexed, input.shape);

  SliceParams params;
  int64_t extents[kMaxEntries + kMaxRank];
  size_t rank = 0;
  const auto next_extent = [&] { return input.dim(params.extents.rank()); };
  const auto take_whole_axes = [&](int count) {
    for (int i = 0; i < count; ++i) {
      extents[rank++] = next_extent();
      AppendRange(params, {0, 1, next_extent()});
    }
  };
  for (int i = 0; i < entries; ++i) {
    const auto has = [i](int32_t mask) { return ((mask >> i) & 1) != 0; };
    if (has(options.ellipsis_mask)) {
      take_whole_axes(input.rank() - indexed);
    } else if (has(options.new_axis_mask)) {
      extents[rank++] = 1;
    } else {
      REQUIRE(steps[i] != 0, "stride {} must not be zero", i);
      const Subscript subscript = {
          begin[i],      end[i], steps[i], has(options.begin_mask), has(options.end_mask),
          options.offset};
      const bool shrinks = has(options.shrink_axis_mask);
      ASSIGN_OR_RETURN(const Range range,
                       (shrinks ? ResolveIndex : ResolveRange)(subscript, next_extent()));
      if (!shrinks) extents[rank++] = range.count;
      AppendRange(params, range);
    }
  }
  take_whole_axes(input.rank() - params.extents.rank());
  ASSIGN_OR_RETURN(const Shape shape, Shape::From(std::span<const int64_t>(extents, rank)));
  RETURN_IF_ERROR(node.SetParams(params));
  return SetMovedShape(node, 0, input, shape);
}

Status Eval(OpContext& node) {
  const auto& params = node.params<SliceParams>();
  const Tensor& input = node.input(0);
  Placement from = Placement::In(input.shape, params.begin);
  for (int axis = 0; axis < input.rank(); ++axis) from.strides[axis] *= params.step[axis];
  return CopyToOutput(node, input, {params.extents, from, Placement::In(params.extents)});
}

}  // namespace

extern const Operator kSlice = {.code = OpCode::kSlice,
                                .inputs = {3},
                                .types = kMovableTypes,
                                .value_inputs = {1, 2},
                                .prepare = PrepareSlice,
                                .eval = Eval};

extern const Operator kStridedSlice = {.code = OpCode::kStridedSlice,
                                       .inputs = {4},
                                       .types = kMovableTypes,
                                       .value_inputs = {1, 2, 3},
                                       .prepare = PrepareStridedSlice,
                                       .eval = Eval};

}  // namespace darter::ops
