// REDUCE_WINDOW folds each position of a sliding window into an initial value.
// STABLEHLO_REDUCE_WINDOW first dilates and pads the input with that value.

#include <optional>

#include "ops/layout/outputs.h"
#include "ops/layout/spread.h"
#include "ops/stablehlo/body.h"

namespace darter::ops {
namespace {

struct ReduceWindowParams {
  Combination combination = Combination::kAdd;
  std::optional<Spread> spread{};
  Shape window{};
  Index strides{};
  Index dilations{};
};

// One positive entry per axis of `input`.
template <typename List>
Result<Index> PerAxisFrom(const List& list, const Shape& input, const char* role) {
  REQUIRE(std::ssize(list) == input.rank(), "{} must have one entry per axis of input {}", role,
          input);
  Index entries;
  for (int axis = 0; axis < input.rank(); ++axis) {
    REQUIRE(list[axis] > 0 && list[axis] <= INT32_MAX, "{} must be from 1 to 2147483647, not {}",
            role, list[axis]);
    entries.push_back(static_cast<int32_t>(list[axis]));
  }
  return entries;
}

template <typename List>
Status PrepareWindow(OpContext& node, ReduceWindowParams params, const List& extents,
                     const List& strides, const List& dilations) {
  const Tensor& input = node.input(0);
  RETURN_IF_ERROR(RequireScalar(node.input(1), input.type, "the initial value"));
  ASSIGN_OR_RETURN(const Index window, PerAxisFrom(extents, input.shape, "the window"));
  ASSIGN_OR_RETURN(params.strides, PerAxisFrom(strides, input.shape, "the strides"));
  ASSIGN_OR_RETURN(params.dilations, PerAxisFrom(dilations, input.shape, "the dilations"));
  Shape shape = params.spread ? params.spread->shape() : input.shape;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const int64_t room = shape[axis] - 1 - (window[axis] - int64_t{1}) * params.dilations[axis];
    shape[axis] = static_cast<int32_t>(room < 0 ? 0 : room / params.strides[axis] + 1);
    params.window.push_back(window[axis]);
    // Steps that are never taken may be too long to compute.
    if (shape[axis] == 1) params.strides[axis] = 1;
    if (window[axis] == 1) params.dilations[axis] = 1;
  }
  RETURN_IF_ERROR(node.SetParams(params));
  return SetMovedShape(node, 0, input, shape);
}

Result<Combination> CombinationOf(ReduceWindowFunction function) {
  switch (function) {
    case ReduceWindowFunction::kAdd:
      return Combination::kAdd;
    case ReduceWindowFunction::kMul:
      return Combination::kMultiply;
    case ReduceWindowFunction::kMinimum:
      return Combination::kMinimum;
    case ReduceWindowFunction::kMaximum:
      return Combination::kMaximum;
    case ReduceWindowFunction::kAll:
      return Combination::kAll;
    case ReduceWindowFunction::kAny:
      return Combination::kAny;
    default:
      return Unsupported("reduce function {} is not supported", static_cast<int>(function));
  }
}

Status Prepare(OpContext& node) {
  ReduceWindowParams params;
  ASSIGN_OR_RETURN(params.combination, CombinationOf(node.options<ReduceWindowOptions>().function));
  ASSIGN_OR_RETURN(const Ints window, Ints::Of(node.input(2), "the window"));
  ASSIGN_OR_RETURN(const Ints strides, Ints::Of(node.input(3), "the strides"));
  ASSIGN_OR_RETURN(const Ints dilations, Ints::Of(node.input(4), "the dilations"));
  return PrepareWindow(node, params, window, strides, dilations);
}

// A list that is left out means ones, or no padding.
Status PrepareStablehlo(OpContext& node) {
  static constexpr int64_t kOnes[kMaxRank] = {1, 1, 1, 1, 1, 1, 1, 1};
  static constexpr int64_t kZeros[2 * kMaxRank] = {};
  const auto options = node.options<StablehloReduceWindowOptions>();
  const Tensor& input = node.input(0);
  const size_t rank = input.rank();
  const auto or_ones = [&](auto list) { return list.empty() ? std::span(kOnes, rank) : list; };
  const auto padding = options.padding.empty() ? std::span(kZeros, 2 * rank) : options.padding;
  REQUIRE(padding.size() == 2 * rank, "paddings {} must have one pair per axis of input {}",
          padding, input.shape);
  ASSIGN_OR_RETURN(const Index steps,
                   PerAxisFrom(or_ones(options.base_dilations), input.shape, "the base dilations"));
  Spread spread;
  bool moves = false;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const int64_t before = padding[2 * axis];
    RETURN_IF_ERROR(spread.AddAxis(input.dim(axis), steps[axis], before, padding[2 * axis + 1]));
    moves = moves || before != 0 || steps[axis] != 1;
  }
  ReduceWindowParams params;
  if (moves || spread.shape() != input.shape) {
    params.spread = spread;
    ASSIGN_OR_RETURN(const size_t bytes, ByteSize(input.type, spread.shape()));
    RETURN_IF_ERROR(node.RequestScratch(bytes));
  }
  ASSIGN_OR_RETURN(params.combination, CombinationOfBody(node, options.body_subgraph));
  return PrepareWindow(node, params, options.window_dimensions, or_ones(options.window_strides),
                       or_ones(options.window_dilations));
}

// Each element of the window is folded into the whole output in turn, so inner loops are long.
Status Eval(OpContext& node) {
  const auto& params = node.params<ReduceWindowParams>();
  const void* initial = node.input(1).data;
  Tensor& output = node.output(0);
  if (output.elements() == 0) return {};
  Tensor input = node.input(0);
  if (params.spread) {
    input.shape = params.spread->shape();
    input.data = node.scratch<void>();
    input.bytes = input.elements() * ElementBytes(input);
    params.spread->Apply(node.input(0), initial, input);
  }
  const Placement from = Placement::In(input.shape);
  const Placement to = Placement::In(output.shape);
  Walk walk(0, 0);
  for (int axis = 0; axis < input.rank(); ++axis) {
    walk.Add({params.window[axis], params.dilations[axis] * from.strides[axis], 0});
  }
  for (int axis = 0; axis < input.rank(); ++axis) {
    walk.Add({output.dim(axis), params.strides[axis] * from.strides[axis], to.strides[axis]});
  }
  Fill(initial, output);
  Accumulator(params.combination, input, output).Run(walk);
  return {};
}

}  // namespace

extern const Operator kReduceWindow = {.code = OpCode::kReduceWindow,
                                       .inputs = {5},
                                       .types = kCombinableTypes,
                                       .value_inputs = {2, 3, 4},
                                       .prepare = Prepare,
                                       .eval = Eval};

extern const Operator kStablehloReduceWindow = {.code = OpCode::kStablehloReduceWindow,
                                                .inputs = {2},
                                                .types = kCombinableTypes,
                                                .prepare = PrepareStablehlo,
                                                .eval = Eval};

}  // namespace darter::ops
