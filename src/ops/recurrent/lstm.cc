// LSTM and its two sequence forms: where their operands are, and which shapes they must have.

#include "ops/recurrent/lstm.h"

#include "ops/operands.h"

namespace darter::ops {
namespace {

constexpr int kAuxInput = 39;

// Where one direction's runs of inputs start.
struct CellLayout {
  int weights;  // Then recurrent weights, peepholes, biases, the projection and its bias.
  int states;
  int norms;
  int aux_weights;
};
constexpr CellLayout kOneWay[] = {{1, 18, 20, kAbsent}};
constexpr CellLayout kBothWays[] = {{1, 35, kAbsent, 40}, {18, 37, kAbsent, 44}};

LstmCell FindOperands(const OpContext& node, const CellLayout& layout) {
  const auto find = [&](int first, int offset) {
    return first != kAbsent && node.optional_input(first + offset) != nullptr ? first + offset
                                                                              : kAbsent;
  };
  constexpr int kPeepholes[] = {8, 9, kAbsent, 10};
  LstmCell cell;
  for (int i = 0; i < kNumGates; ++i) {
    cell.gates[i] = {.weights = find(layout.weights, i),
                     .aux_weights = find(layout.aux_weights, i),
                     .recurrent_weights = find(layout.weights, 4 + i),
                     .peephole = find(kPeepholes[i], layout.weights),
                     .norm = find(layout.norms, i),
                     .bias = find(layout.weights, 11 + i)};
  }
  cell.projection = find(layout.weights, 15);
  cell.projection_bias = find(layout.weights, 16);
  cell.state = find(layout.states, 0);
  cell.cell_state = find(layout.states, 1);
  return cell;
}

Status RequireOperand(const OpContext& node, int input, const Shape& shape, const char* role) {
  REQUIRE(input != kAbsent, "a gate lacks {}", role);
  REQUIRE(node.input(input).shape == shape, "{} (input {}) must have shape {}, not {}", role, input,
          shape, node.input(input).shape);
  return {};
}

Status CheckGate(const OpContext& node, const LstmCell& cell, const Pass& pass, int name) {
  const LstmGate& gate = cell.gates[name];
  const int32_t units = cell.units;
  RETURN_IF_ERROR(RequireOperand(node, gate.weights, {units, node.input(pass.input).shape.back()},
                                 "the input weights"));
  if (pass.aux_input != kAbsent) {
    RETURN_IF_ERROR(RequireOperand(node, gate.aux_weights,
                                   {units, node.input(pass.aux_input).shape.back()},
                                   "the auxiliary weights"));
  }
  const bool diagonal = gate.recurrent_weights != kAbsent && units == pass.width &&
                        node.input(gate.recurrent_weights).rank() == 1;
  RETURN_IF_ERROR(RequireOperand(node, gate.recurrent_weights,
                                 diagonal ? Shape{units} : Shape{units, pass.width},
                                 "the recurrent weights"));
  const LstmGate& forget = cell.gates[kForgetGate];
  if (name != kCellGate && (gate.peephole != kAbsent || forget.peephole != kAbsent)) {
    REQUIRE(forget.peephole != kAbsent, "the forget gate lacks the peephole that others have");
    RETURN_IF_ERROR(RequireOperand(node, gate.peephole, {units}, "the peephole"));
  }
  if (gate.norm != kAbsent || forget.norm != kAbsent) {
    REQUIRE(forget.norm != kAbsent, "the forget gate lacks the normalization that others have");
    RETURN_IF_ERROR(RequireOperand(node, gate.norm, {units}, "the normalization weights"));
  }
  return RequireOperand(node, gate.bias, {units}, "the bias");
}

// Also finds the number of units and the width of the state.
Status CheckCell(const OpContext& node, int32_t batches, LstmCell& cell, Pass& pass) {
  REQUIRE(cell.state != kAbsent && cell.cell_state != kAbsent,
          "the output state and the cell state may not be omitted");
  const int sized = cell.gates[kOutputGate].weights;
  REQUIRE(sized != kAbsent && node.input(sized).rank() == 2,
          "the output gate needs input weights of rank 2");
  cell.units = pass.width = node.input(sized).dim(0);
  if (cell.projection != kAbsent) {
    RETURN_IF_ERROR(RequireRank(node.input(cell.projection), 2, "the projection"));
    pass.width = node.input(cell.projection).dim(0);
    RETURN_IF_ERROR(
        RequireOperand(node, cell.projection, {pass.width, cell.units}, "the projection"));
  }
  REQUIRE(cell.units > 0 && pass.width > 0, "there must be at least one unit and one output");
  if (cell.projection_bias != kAbsent) {
    REQUIRE(cell.projection != kAbsent, "there is a projection bias, but no projection");
    RETURN_IF_ERROR(
        RequireOperand(node, cell.projection_bias, {pass.width}, "the projection bias"));
  }
  REQUIRE(cell.has_input_gate() || cell.gates[kInputGate].recurrent_weights == kAbsent,
          "the input gate has recurrent weights, but no input weights");
  for (int i = cell.first_gate(); i < kNumGates; ++i) {
    RETURN_IF_ERROR(CheckGate(node, cell, pass, i));
  }
  const DType type = node.input(0).type;
  RETURN_IF_ERROR(RequireState(node.input(cell.state), type, batches, pass.width));
  return RequireState(node.input(cell.cell_state), type == DType::kInt8 ? DType::kInt16 : type,
                      batches, cell.units);
}

template <typename Options>
Status PrepareFor(OpContext& node, const Options& options, const Result<Sequence>& sequence,
                  std::span<const CellLayout> layouts) {
  RETURN_IF_ERROR(sequence.status());
  REQUIRE(options.cell_clip >= 0 && options.proj_clip >= 0, "clips {} and {} must not be negative",
          options.cell_clip, options.proj_clip);
  LstmParams params{.sequence = *sequence,
                    .cells = {},
                    .activation = options.activation,
                    .cell_clip = options.cell_clip,
                    .projection_clip = options.proj_clip,
                    .asymmetric = options.asymmetric_quantize_inputs};
  for (size_t i = 0; i < layouts.size(); ++i) {
    params.cells[i] = FindOperands(node, layouts[i]);
    RETURN_IF_ERROR(CheckCell(node, sequence->batches, params.cells[i], params.sequence.passes[i]));
  }
  RETURN_IF_ERROR(params.sequence.SetOutputShapes(node));
  return node.input(0).type == DType::kFloat32 ? PrepareFloatLstm(node, params)
                                               : PrepareIntegerLstm(node, params);
}

Status PrepareOneStep(OpContext& node) {
  const auto options = node.options<LstmOptions>();
  if (options.kernel_type == LstmKernel::kBasic) return PrepareBasicLstm(node);
  REQUIRE(options.kernel_type == LstmKernel::kFull, "kernel type {} is unknown",
          static_cast<int>(options.kernel_type));
  REQUIRE(node.num_outputs() == 1, "the full kernel has one output, not {}", node.num_outputs());
  return PrepareFor(node, options, Sequence::OneStep(node), kOneWay);
}

Status EvalOneStep(OpContext& node) {
  if (node.options<LstmOptions>().kernel_type == LstmKernel::kFull) {
    return EvalWith<LstmRoutines, RunLstm>(node);
  }
  RunBasicLstm(node);
  return {};
}

Status PrepareForward(OpContext& node) {
  const auto options = node.options<UnidirectionalSequenceLstmOptions>();
  return PrepareFor(node, options, Sequence::Forward(node, options.time_major), kOneWay);
}

Status PrepareBothWays(OpContext& node) {
  const auto options = node.options<BidirectionalSequenceLstmOptions>();
  bool has_aux_weights = false;
  for (int i = kAuxInput + 1; i < node.num_inputs(); ++i) {
    has_aux_weights = has_aux_weights || node.optional_input(i) != nullptr;
  }
  return PrepareFor(node, options,
                    Sequence::BothWays(node, options.time_major, kAuxInput, has_aux_weights,
                                       options.merge_outputs),
                    kBothWays);
}

}  // namespace

void RunLstm(const OpContext& node, const LstmRoutines& routines) {
  if (!node.params<LstmParams>().integer.empty()) {
    RunIntegerLstm(node, routines);
  } else {
    RunFloatLstm(node, routines);
  }
}

extern const Operator kLstm = {.code = OpCode::kLstm,
                               .inputs = {5, 24},
                               .outputs = {1, 4},
                               .types = {DType::kFloat32, DType::kInt8, DType::kUInt8},
                               .optional_inputs = {1},
                               .variable_inputs = {18, 19},
                               .traits = {OpTrait::kSideEffects},
                               .prepare = PrepareOneStep,
                               .eval = EvalOneStep};

extern const Operator kUnidirectionalSequenceLstm = {
    .code = OpCode::kUnidirectionalSequenceLstm,
    .inputs = {20, 24},
    .types = {DType::kFloat32, DType::kInt8},
    .optional_inputs = {1, 5, 9, 10, 11, 12, 16, 17},
    .variable_inputs = {18, 19},
    .traits = {OpTrait::kSideEffects},
    .prepare = PrepareForward,
    .eval = EvalWith<LstmRoutines, RunLstm>};

extern const Operator kBidirectionalSequenceLstm = {
    .code = OpCode::kBidirectionalSequenceLstm,
    .inputs = {39, 48},
    .outputs = {1, 2},
    .types = {DType::kFloat32},
    .optional_inputs = {1, 5, 9, 10, 11, 12, 16, 17, 18, 22, 26, 27, 28, 29, 33, 34},
    .variable_inputs = {35, 36, 37, 38},
    .traits = {OpTrait::kSideEffects},
    .prepare = PrepareBothWays,
    .eval = EvalWith<LstmRoutines, RunLstm>};

}  // namespace darter::ops
