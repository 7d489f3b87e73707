// MEAN, SUM, REDUCE_PROD, REDUCE_MAX, REDUCE_MIN, REDUCE_ANY and REDUCE_ALL. Each reads its input
// once, in order, into accumulators that are broadcast over it.

#include "ops/reduce/reduce.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>

#include "ops/elementwise/broadcast.h"
#include "ops/elementwise/numbers.h"
#include "ops/operands.h"

namespace darter::ops {
namespace {

using Numbers = TypeList<float, Float16, BFloat16, int8_t, uint8_t, int16_t, int32_t, int64_t>;
using Stored = TypeList<int8_t, uint8_t, int16_t>;

// Checks the operands and shapes the output. An axis may repeat, and a scalar ignores its axes.
Result<ReduceParams> PrepareShape(OpContext& node) {
  const Tensor& input = node.input(0);
  RETURN_IF_ERROR(RequireType(node.output(0), input.type, "the output"));
  ASSIGN_OR_RETURN(const Ints axes, Ints::Of(node.input(1), "the axes"));
  bool reduced[kMaxRank] = {};
  for (int64_t i = 0; i < axes.size() && input.rank() > 0; ++i) {
    ASSIGN_OR_RETURN(const int axis, ResolveAxis(axes[i], input.rank()));
    reduced[axis] = true;
  }
  ReduceParams params = {.count = 1, .input_zero_point = input.quantization.zero_point()};
  Shape remaining;
  for (int axis = 0; axis < input.rank(); ++axis) {
    params.kept.push_back(reduced[axis] ? 1 : input.dim(axis));
    if (reduced[axis]) {
      params.count *= input.dim(axis);
    } else {
      remaining.push_back(input.dim(axis));
    }
  }
  RETURN_IF_ERROR(
      node.SetShape(0, node.options<ReducerOptions>().keep_dims ? params.kept : remaining));
  return params;
}

// Stores finish(accumulator) for each output. Accumulators of a wider type than T are in scratch.
template <typename T, typename Accumulator, typename Combine, typename Finish = std::identity>
void Fold(OpContext& node, Accumulator initial, Combine combine, Finish finish = {}) {
  const Tensor& input = node.input(0);
  const Shape& kept = node.params<ReduceParams>().kept;
  Accumulator* accumulators = std::is_same_v<T, Accumulator> ? Elements<Accumulator>(node.output(0))
                                                             : node.scratch<Accumulator>();
  std::fill_n(accumulators, kept.elements(), initial);
  for (BroadcastRuns run(input.shape, {kept}); !run.done(); run.Next()) {
    const T* values = Elements<T>(input) + run.start();
    Accumulator* into = accumulators + run.offset(0);
    const int64_t length = run.length();
    if (run.step(0) == 0) {
      Accumulator total = *into;
      for (int64_t i = 0; i < length; ++i) {
        total = combine(total, static_cast<Accumulator>(values[i]));
      }
      *into = total;
    } else {
      for (int64_t i = 0; i < length; ++i) {
        into[i] = combine(into[i], static_cast<Accumulator>(values[i]));
      }
    }
  }
  T* output = Elements<T>(node.output(0));
  for (const Accumulator total : std::span(accumulators, kept.elements())) {
    *output++ = static_cast<T>(finish(total));
  }
}

// Bools reduce by or, or else by and.
template <bool kAny>
Status EvalBools(OpContext& node) {
  Fold<uint8_t>(node, uint8_t{kAny ? 0 : 1}, [](uint8_t result, uint8_t byte) {
    const uint8_t truth = byte != 0 ? 1 : 0;
    return static_cast<uint8_t>(kAny ? result | truth : result & truth);
  });
  return {};
}

// Keeps the parameters, and asks for the accumulators that cannot lie in the output.
Status CompletePrepare(OpContext& node, const ReduceParams& params, bool in_int64) {
  const DType type = node.input(0).type;
  const bool in_float = type == DType::kFloat16 || type == DType::kBFloat16;
  if (in_int64 || in_float) {
    RETURN_IF_ERROR(
        node.RequestScratch(params.kept.elements() * (in_int64 ? sizeof(int64_t) : sizeof(float))));
  }
  return node.SetParams(params);
}

// Divides a multiplier by a count, truncating.
Multiplier Divided(Multiplier multiplier, int64_t count) {
  const int log2 = static_cast<int>(std::bit_width(static_cast<uint64_t>(count))) - 1;
  const int shift = std::min({log2, 32, 31 + multiplier.exponent});
  return {static_cast<int32_t>((int64_t{multiplier.mantissa} << shift) / count),
          multiplier.exponent - shift};
}

template <bool kDivides>
Status PrepareSumOrMean(OpContext& node) {
  ASSIGN_OR_RETURN(ReduceParams params, PrepareShape(node));
  const Tensor& input = node.input(0);
  const Tensor& output = node.output(0);
  if (IsQuantized(input)) {
    RETURN_IF_ERROR(RequirePerTensorQuantization(input, "the input"));
    const double factor = double{input.quantization.scale()} / output.quantization.scale();
    ASSIGN_OR_RETURN(params.output, Requantizer::For(output, factor));
    if (kDivides && params.count > 0) {
      params.output.multiplier = Divided(params.output.multiplier, params.count);
    }
  }
  return CompletePrepare(node, params,
                         IsQuantized(input) || (kDivides && !kRealTypes.contains(input.type)));
}

Status EvalQuantizedSumOrMean(OpContext& node) {
  const auto& params = node.params<ReduceParams>();
  const auto finish = [&output = params.output](int64_t sum) {
    if (SaturateTo<int32_t>(sum) == sum) return output(static_cast<int32_t>(sum));
    // Rescale takes 32 bits, which over 65,536 int16 values can pass.
    const double steps = std::ldexp(static_cast<double>(sum) * output.multiplier.mantissa,
                                    output.multiplier.exponent - 31);
    return output.Store(SaturatingCast<int32_t>(std::round(steps)));
  };
  return Stored::Visit(node.input(0).type, [&]<typename T>(T) {
    Fold<T>(node, -params.count * params.input_zero_point, kPlus, finish);
  });
}

Status EvalSum(OpContext& node) {
  if (node.input(0).type == DType::kBool) return EvalBools<true>(node);
  if (IsQuantized(node.input(0))) return EvalQuantizedSumOrMean(node);
  return Numbers::Visit(node.input(0).type,
                        [&]<typename T>(T) { Fold<T>(node, Computed<T>{0}, kPlus); });
}

// The mean of nothing is NaN, or zero for integers. Integer means truncate.
Status EvalMean(OpContext& node) {
  if (IsQuantized(node.input(0))) return EvalQuantizedSumOrMean(node);
  const int64_t count = node.params<ReduceParams>().count;
  return Numbers::Visit(node.input(0).type, [&]<typename T>(T) {
    if constexpr (std::is_integral_v<T>) {
      Fold<T>(node, int64_t{0}, kPlus,
              [count](int64_t sum) { return count == 0 ? 0 : sum / count; });
    } else {
      Fold<T>(node, 0.0F, kPlus, [count](float sum) { return sum / static_cast<float>(count); });
    }
  });
}

// A quantized product rescales after each factor, by an equal share of the whole rescaling.
Status PrepareProd(OpContext& node) {
  ASSIGN_OR_RETURN(ReduceParams params, PrepareShape(node));
  const Tensor& input = node.input(0);
  const Tensor& output = node.output(0);
  if (IsQuantized(input)) {
    RETURN_IF_ERROR(RequirePerTensorQuantization(input, "the input"));
    const double share = std::pow(double{output.quantization.scale()},
                                  1 / static_cast<double>(std::max<int64_t>(params.count, 1)));
    ASSIGN_OR_RETURN(params.output, Requantizer::For(output, input.quantization.scale() / share));
  }
  return CompletePrepare(node, params, IsQuantized(input));
}

Status EvalProd(OpContext& node) {
  if (node.input(0).type == DType::kBool) return EvalBools<false>(node);
  if (!IsQuantized(node.input(0))) {
    return Numbers::Visit(node.input(0).type,
                          [&]<typename T>(T) { Fold<T>(node, Computed<T>{1}, kTimes); });
  }
  constexpr int64_t kNoFactors = std::numeric_limits<int64_t>::min();
  const auto& params = node.params<ReduceParams>();
  const Requantizer& output = params.output;
  const auto multiply = [&](int64_t product, int64_t stored) -> int64_t {
    const int64_t factor = stored - params.input_zero_point;
    return product == kNoFactors ? factor : RescaleWide(product * factor, output.multiplier);
  };
  const int32_t one =
      StoreRounded(1 / node.output(0).quantization.scale(), output.zero_point, output.bounds);
  const auto finish = [&](int64_t product) {
    return product == kNoFactors ? one : output.Store(RescaleWide(product, output.multiplier));
  };
  return Stored::Visit(node.input(0).type,
                       [&]<typename T>(T) { Fold<T>(node, kNoFactors, multiply, finish); });
}

// For the reductions that pick one of their inputs.
Status PrepareChoice(OpContext& node) {
  ASSIGN_OR_RETURN(const ReduceParams params, PrepareShape(node));
  const Quantization& from = node.input(0).quantization;
  const Quantization& to = node.output(0).quantization;
  REQUIRE(!IsQuantized(node.input(0)) ||
              (from.scale() == to.scale() && from.zero_point() == to.zero_point()),
          "the output must have the input's scale {} and zero point {}, not {} and {}",
          from.scale(), from.zero_point(), to.scale(), to.zero_point());
  return CompletePrepare(node, params, false);
}

template <bool kLargest>
Status EvalChoice(OpContext& node) {
  if (node.input(0).type == DType::kBool) return EvalBools<kLargest>(node);
  return Numbers::Visit(node.input(0).type, [&]<typename T>(T) {
    if constexpr (kLargest) {
      Fold<T>(node, SaturatingCast<Computed<T>>(-INFINITY), kLarger);
    } else {
      Fold<T>(node, SaturatingCast<Computed<T>>(INFINITY), kSmaller);
    }
  });
}

constexpr Operator Reduction(OpCode code, TypeSet types, Status (*prepare)(OpContext&),
                             Status (*eval)(OpContext&)) {
  return {.code = code,
          .inputs = {2},
          .types = types,
          .value_inputs = {1},
          .prepare = prepare,
          .eval = eval};
}

constexpr TypeSet kBools = {DType::kBool};

}  // namespace

extern const Operator kMean =
    Reduction(OpCode::kMean, Numbers::kSet, PrepareSumOrMean<true>, EvalMean);
extern const Operator kSum =
    Reduction(OpCode::kSum, Numbers::kSet | kBools, PrepareSumOrMean<false>, EvalSum);
extern const Operator kReduceProd =
    Reduction(OpCode::kReduceProd, Numbers::kSet | kBools, PrepareProd, EvalProd);
extern const Operator kReduceMax =
    Reduction(OpCode::kReduceMax, Numbers::kSet | kBools, PrepareChoice, EvalChoice<true>);
extern const Operator kReduceMin =
    Reduction(OpCode::kReduceMin, Numbers::kSet | kBools, PrepareChoice, EvalChoice<false>);
extern const Operator kReduceAny =
    Reduction(OpCode::kReduceAny, kBools, PrepareChoice, EvalChoice<true>);
extern const Operator kReduceAll =
    Reduction(OpCode::kReduceAll, kBools, PrepareChoice, EvalChoice<false>);

}  // namespace darter::ops
