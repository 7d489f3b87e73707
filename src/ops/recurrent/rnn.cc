#include "ops/recurrent/rnn.h"

#include <algorithm>

#include "ops/linear/float_activation.h"
#include "ops/operands.h"
#include "ops/recurrent/real_weights.h"

namespace darter::ops {
namespace {

constexpr int kAuxInput = 9;

Status PrepareDirection(const OpContext& node, const RnnCell& cell, Pass& pass, RnnParams& params) {
  RETURN_IF_ERROR(RequireRank(node.input(cell.bias), 1, "the bias"));
  RETURN_IF_ERROR(RequireType(node.input(cell.bias), DType::kFloat32, "the bias"));
  pass.width = node.input(cell.bias).dim(0);
  REQUIRE(pass.width > 0, "there must be at least one unit");
  const auto require_weights = [&](int weights, int32_t columns, const char* role) -> Status {
    REQUIRE(node.optional_input(weights) != nullptr, "{} are missing", role);
    params.extent = std::max(params.extent, columns);
    return RequireRealWeights(node.input(weights), {pass.width, columns}, role);
  };
  RETURN_IF_ERROR(
      require_weights(cell.weights, node.input(pass.input).shape.back(), "the weights"));
  RETURN_IF_ERROR(require_weights(cell.recurrent_weights, pass.width, "the recurrent weights"));
  if (pass.aux_input != kAbsent) {
    RETURN_IF_ERROR(require_weights(cell.aux_weights, node.input(pass.aux_input).shape.back(),
                                    "the auxiliary weights"));
  }
  return RequireState(node.input(cell.state), DType::kFloat32, params.sequence.batches, pass.width);
}

template <typename Options>
Status PrepareFor(OpContext& node, const Options& options, const Result<Sequence>& sequence) {
  RETURN_IF_ERROR(sequence.status());
  RETURN_IF_ERROR(RequireKnownActivation(options.activation));
  RnnParams params{*sequence, options.activation, options.asymmetric_quantize_inputs, 0};
  for (int i = 0; i < sequence->directions; ++i) {
    RETURN_IF_ERROR(PrepareDirection(node, kRnnCells[i], params.sequence.passes[i], params));
  }
  RETURN_IF_ERROR(params.sequence.SetOutputShapes(node));
  RETURN_IF_ERROR(node.SetParams(params));
  return node.RequestScratch(
      ScratchOf<RealProducts>(node, Routines(node), params.extent, params.asymmetric));
}

Status PrepareOneStep(OpContext& node) {
  return PrepareFor(node, node.options<RnnOptions>(), Sequence::OneStep(node));
}

Status PrepareForward(OpContext& node) {
  const auto options = node.options<SequenceRnnOptions>();
  return PrepareFor(node, options, Sequence::Forward(node, options.time_major));
}

Status PrepareBothWays(OpContext& node) {
  const auto options = node.options<BidirectionalSequenceRnnOptions>();
  const bool has_aux_weights = node.optional_input(kRnnCells[0].aux_weights) != nullptr ||
                               node.optional_input(kRnnCells[1].aux_weights) != nullptr;
  return PrepareFor(node, options,
                    Sequence::BothWays(node, options.time_major, kAuxInput, has_aux_weights,
                                       options.merge_outputs));
}

}  // namespace

void RunRnn(const OpContext& node, const Routines& routines) {
  const auto& params = node.params<RnnParams>();
  Workspace workspace(node.scratch<std::byte>());
  RealProducts products(workspace, node, routines, params.extent, params.asymmetric);
  for (int i = 0; i < params.sequence.directions; ++i) {
    const Pass& pass = params.sequence.passes[i];
    const RnnCell& cell = kRnnCells[i];
    params.sequence.ForEachStep(pass, [&](int64_t batch, int64_t row) {
      const std::span<float> state = RowOf<float>(node.variable(cell.state), batch, pass.width);
      const std::span<float> output = pass.OutputRow<float>(node, row);
      const auto add = [&](int weights, std::span<const float> vector) {
        products.SetVector(vector);
        products.AddTo(weights, output);
      };
      std::ranges::copy(node.input(cell.bias).flat<float>(), output.begin());
      products.SetVector(RowOf<float>(node.input(pass.input), row));
      products.AddInputTo(cell.weights, row, output);
      if (pass.aux_input != kAbsent) {
        add(cell.aux_weights, RowOf<float>(node.input(pass.aux_input), row));
      }
      add(cell.recurrent_weights, state);
      routines.Activate(params.activation, output);
      std::ranges::copy(output, state.begin());
    });
  }
}

extern const Operator kRnn = {.code = OpCode::kRnn,
                              .inputs = {5},
                              .types = {DType::kFloat32},
                              .variable_inputs = {4},
                              .traits = {OpTrait::kSideEffects},
                              .prepare = PrepareOneStep,
                              .eval = EvalWith<Routines, RunRnn>};

extern const Operator kUnidirectionalSequenceRnn = {.code = OpCode::kUnidirectionalSequenceRnn,
                                                    .inputs = {5},
                                                    .types = {DType::kFloat32},
                                                    .variable_inputs = {4},
                                                    .traits = {OpTrait::kSideEffects},
                                                    .prepare = PrepareForward,
                                                    .eval = EvalWith<Routines, RunRnn>};

extern const Operator kBidirectionalSequenceRnn = {.code = OpCode::kBidirectionalSequenceRnn,
                                                   .inputs = {9, 12},
                                                   .outputs = {1, 2},
                                                   .types = {DType::kFloat32},
                                                   .variable_inputs = {4, 8},
                                                   .traits = {OpTrait::kSideEffects},
                                                   .prepare = PrepareBothWays,
                                                   .eval = EvalWith<Routines, RunRnn>};

}  // namespace darter::ops
