// L2_NORMALIZATION, and layer and RMS norms that are spelled out:
//
//   (x - mean(x)) * rsqrt(mean((x - mean(x))^2) + epsilon) * gain + bias
//   x * rsqrt(mean(x^2) + epsilon) * gain + bias

#include <algorithm>

#include "cpu/kernels/normalize.h"
#include "cpu/layers/pointwise/map.h"
#include "cpu/layers/pointwise/operators.h"
#include "cpu/layers/pointwise/polynomial.h"
#include "cpu/layers/rules.h"
#include "ops/reduce/reduce.h"

namespace darter::cpu {
namespace {

// The variables are x, its mean, and the reciprocal root.
constexpr Powers kConstant = {};
constexpr Powers kScaled = {1, 0, 1};
constexpr Powers kScaledMean = {0, 1, 1};

struct Match {
  ValueId input = kOmitted;
  Norm norm{};
  Coefficient gains{1};
  Coefficient biases{0};
  std::vector<const StageNode*> nodes{};
};

// The producer of `id`, if it is `code` over just the last axis, which it keeps.
const StageNode* LastAxisReducer(const Lowering& lowering, ValueId id, OpCode code) {
  const StageNode* node = lowering.Producer(id);
  if (node == nullptr || node->op->code != code) return nullptr;
  Shape shape = lowering.tensor(node->inputs[0]).shape;
  if (shape.rank() == 0) return nullptr;
  shape.back() = 1;
  const bool matches =
      shape == lowering.tensor(id).shape && shape == node->params<ops::ReduceParams>().kept;
  return matches ? node : nullptr;
}

// The value that `node` squares, if any.
ValueId BaseOfSquare(const Lowering& lowering, const StageNode& node) {
  const OpCode code = node.op->code;
  const bool squares = code == OpCode::kSquare ||
                       (code == OpCode::kMul && node.inputs[0] == node.inputs[1]) ||
                       (code == OpCode::kPow && ScalarOf(lowering, node.inputs[1]) == 2);
  return squares && !HasActivation(node) ? node.inputs[0] : kOmitted;
}

// From the squares that are averaged: x, and its mean if that is subtracted.
std::pair<ValueId, ValueId> InputAndMean(const Lowering& lowering, const StageNode& squares) {
  const ValueId base = BaseOfSquare(lowering, squares);
  const StageNode* difference = base == kOmitted ? &squares : lowering.Producer(base);
  const OpCode expected = base == kOmitted ? OpCode::kSquaredDifference : OpCode::kSub;
  if (difference != nullptr && difference->op->code == expected && !HasActivation(*difference)) {
    for (const int side : {0, 1}) {
      const ValueId x = difference->inputs[side];
      const ValueId mean = difference->inputs[1 - side];
      const StageNode* average = LastAxisReducer(lowering, mean, OpCode::kMean);
      if (average != nullptr && average->inputs[0] == x) return {x, mean};
    }
  }
  return {base, kOmitted};
}

std::optional<Match> MatchAround(const Lowering& lowering, const StageNode& root,
                                 const StageNode& last) {
  const StageNode* sum = lowering.Producer(root.inputs[0]);
  if (sum == nullptr || sum->op->code != OpCode::kAdd || HasActivation(*sum)) return {};
  const int side = ScalarOf(lowering, sum->inputs[0]) ? 1 : 0;
  const std::optional<float> epsilon = ScalarOf(lowering, sum->inputs[1 - side]);
  const StageNode* mean_square = LastAxisReducer(lowering, sum->inputs[side], OpCode::kMean);
  const StageNode* reducer = mean_square != nullptr
                                 ? mean_square
                                 : LastAxisReducer(lowering, sum->inputs[side], OpCode::kSum);
  const StageNode* squares = reducer == nullptr ? nullptr : lowering.Producer(reducer->inputs[0]);
  if (!epsilon || squares == nullptr) return {};
  const auto [x, mean] = InputAndMean(lowering, *squares);
  const bool centred = mean != kOmitted;
  if (x == kOmitted || (centred && mean_square == nullptr) ||
      lowering.tensor(x).shape != lowering.tensor(last.outputs[0]).shape) {
    return {};
  }

  const bool inverted = root.op->code == OpCode::kRsqrt;
  Expander expander(lowering, {x, mean, inverted ? root.outputs[0] : kOmitted},
                    inverted ? kOmitted : root.outputs[0]);
  const std::optional<Polynomial> result = expander.Expand(last);
  if (!result || !result->IsWithin({kConstant, kScaled, kScaledMean})) return {};
  const Coefficient gains = (*result)[kScaled];
  if (centred && !std::ranges::equal(gains, (*result)[kScaledMean], {}, std::negate())) return {};

  Match match{
      .input = x,
      .norm = {.centred = centred,
               .divisor =
                   mean_square == nullptr ? 1 : static_cast<float>(lowering.tensor(x).shape.back()),
               .epsilon = *epsilon},
      .gains = gains,
      .biases = (*result)[kConstant],
      .nodes = expander.nodes()};
  match.nodes.insert(match.nodes.end(), {&root, sum, reducer, squares});
  if (centred) match.nodes.push_back(lowering.Producer(mean));
  return match;
}

// Looks for the root among the few elementwise nodes that lead to `node`.
std::optional<Match> Search(const Lowering& lowering, const StageNode* node, const StageNode& last,
                            int depth) {
  if (node == nullptr || depth < 0) return {};
  using enum OpCode;
  const OpCode code = node->op->code;
  if (code == kRsqrt || code == kSqrt) return MatchAround(lowering, *node, last);
  if (code != kAdd && code != kSub && code != kMul && code != kDiv) return {};
  for (const ValueId id : node->inputs) {
    if (auto match = Search(lowering, lowering.Producer(id), last, depth - 1)) return match;
  }
  return {};
}

std::vector<float> WithSlack(const Coefficient& numbers, size_t length) {
  std::vector<float> floats(length + kReadableSlack / sizeof(float));
  for (size_t i = 0; i < length; ++i) {
    floats[i] = static_cast<float>(numbers[numbers.size() == 1 ? 0 : i]);
  }
  return floats;
}

}  // namespace

Result<bool> LowerNorm(Lowering& lowering, const StageNode& node) {
  constexpr int kDeepestRoot = 5;
  const bool l2 = node.op->code == OpCode::kL2Normalization;
  if ((!l2 && !IsElementwise(lowering.stage(), node)) ||
      lowering.tensor(node.outputs[0]).type != DType::kFloat32) {
    return false;
  }
  std::optional<Match> match = l2 ? Match{.input = node.inputs[0], .norm = {.least_root = 1e-6F}}
                                  : Search(lowering, &node, node, kDeepestRoot);
  if (!match) return false;

  const size_t length = match->norm.length = lowering.tensor(match->input).shape.back();
  const Map<Norm> kernel = NormalizeKernelsAt(lowering.isa()).norm;
  const auto run = [kernel, norm = match->norm, gains = WithSlack(match->gains, length),
                    biases = WithSlack(match->biases, length)](const MapCall& call) {
    Norm complete = norm;
    complete.gains = gains.data();
    complete.biases = biases.data();
    kernel.run(complete, call);
  };
  return EmitPixelwise(lowering, match->input, node.outputs[0],
                       {.run = run,
                        .cycles = kernel.cycles,
                        .label = l2                    ? ""
                                 : match->norm.centred ? "layer norm"
                                                       : "RMS norm",
                        .absorbed = std::move(match->nodes)});
}

}  // namespace darter::cpu
