// LSTM, RNN and SVDF. The operators keep their own steps, and get vectorized routines. The products
// with the input do not depend on the state, so layers compute them for all of a sequence first.

#include <algorithm>
#include <functional>

#include <optional>
#include <utility>
#include <vector>

#include "cpu/kernels/gates.h"
#include "cpu/kernels/sampling.h"
#include "cpu/layers/convolution.h"
#include "cpu/layers/moves.h"
#include "cpu/layers/pointwise/operators.h"
#include "cpu/layers/rules.h"
#include "cpu/layers/sequence/quantize_row.h"
#include "cpu/layers/sequence/weight_rows.h"
#include "cpu/schedule/flush_denormals.h"
#include "exec/node_context.h"
#include "ops/recurrent/lstm_integer.h"
#include "ops/recurrent/rnn.h"
#include "ops/recurrent/svdf.h"

namespace darter::cpu {
namespace {

using ops::kAbsent;

constexpr int64_t kLeastRowsAhead = 4;

// What has been made of each input of a node that is a matrix.
struct Matrix {
  std::optional<WeightRows> rows{};
  const Tensor* products = nullptr;
};

class VectorRoutines final : public ops::LstmRoutines {
 public:
  VectorRoutines(const OpContext& node, std::vector<Matrix> matrices, Isa isa)
      : LstmRoutines(node),
        matrices_(std::move(matrices)),
        gates_(GateKernelsAt(isa)),
        sampling_(SamplingKernelsAt(isa)) {}

  const void* InputProducts(int matrix) const override {
    const Tensor* products = matrices_[matrix].products;
    return products != nullptr ? products->data : nullptr;
  }

  void Multiply(int matrix, std::span<const float> vector, std::span<float> sums) const override {
    const WeightRows& rows = *matrices_[matrix].rows;
    rows.Multiply({0, rows.count()}, vector.data(), sums.data());
  }

  void Multiply(int matrix, std::span<const int8_t> vector, int32_t zero_point,
                std::span<uint32_t> sums) const override {
    const WeightRows& rows = *matrices_[matrix].rows;
    rows.Multiply({0, rows.count()}, vector.data(), sums.data());
    const uint32_t excess = zero_point + rows.offset();
    if (excess == 0) return;
    const std::span<const WeightSums> weights = rows.sums();
    for (size_t i = 0; i < sums.size(); ++i) {
      sums[i] -= excess * static_cast<uint32_t>(weights[i].plain);
    }
  }

  ops::DynamicQuantization Quantize(std::span<const float> values, bool asymmetric,
                                    int8_t* quantized) const override {
    return QuantizeRow(sampling_, values, asymmetric, quantized);
  }

  void Activate(Activation activation, std::span<float> values) const override {
    if (activation != Activation::kTanh) return LstmRoutines::Activate(activation, values);
    gates_.tanh(values.data(), values.size());
  }
  void Rescale(Multiplier multiplier, std::span<int32_t> values) const override {
    gates_.rescale(multiplier, values.data(), values.size());
  }
  void Logistic(std::span<float> values) const override {
    gates_.logistic(values.data(), values.size());
  }
  void LogisticQ15(int integer_bits, std::span<int16_t> values) const override {
    gates_.logistic_q15(integer_bits, values.data(), values.size());
  }
  void TanhQ15(int integer_bits, std::span<int16_t> values) const override {
    gates_.tanh_q15(integer_bits, values.data(), values.size());
  }

 private:
  std::vector<Matrix> matrices_;
  const GateKernels& gates_;
  const SamplingKernels& sampling_;
};

using RunOperator = std::function<void(const OpContext& node, const VectorRoutines& routines)>;

class RecurrentKernel final : public Kernel, private StageOperands, private NodeContext {
 public:
  RecurrentKernel(Stage& stage, const StageNode& node, RunOperator run,
                  std::vector<Matrix> matrices, Isa isa)
      : StageOperands(stage, node),
        NodeContext(*node.op, {inputs, outputs, intermediates}, node.options, node.custom_options,
                    stage.services),
        run_(std::move(run)),
        routines_(*this, std::move(matrices), isa) {
    params_ = node.prepared_params;
  }

  Status Run(std::byte* scratch) override {
    [[maybe_unused]] const FlushDenormals flush;  // A state that decays would reach them.
    scratch_ = scratch;
    run_(*this, routines_);
    return {};
  }

 private:
  RunOperator run_;
  VectorRoutines routines_;
};

// Its functions name operands by their place among the node's inputs.
class RecurrentStep {
 public:
  RecurrentStep(Lowering& lowering, const StageNode& node)
      : lowering_(lowering),
        node_(node),
        step_(ReferenceStep(lowering.stage(), node)),
        matrices_(node.inputs.size()) {}

  // Weights that multiply one vector at a time. They may be absent, or a diagonal.
  Status AddMatrix(int weights) {
    if (weights == kAbsent || !IsConstant(weights) || input(weights).rank() != 2) return {};
    ASSIGN_OR_RETURN(
        matrices_[weights].rows,
        WeightRows::Create(lowering_.target(), *lowering_.Weights(node_.inputs[weights]),
                           input(weights).dim(1)));
    step_.multiply_adds += Rows() * input(weights).elements();
    return {};
  }

  // Weights that multiply each row of the floats of input `source`.
  Status AddRealInputs(int weights, int source, bool asymmetric) {
    const bool real = input(weights).type == DType::kFloat32;
    return AddInputs(weights, source, kAbsent,
                     {.scheme = real ? ops::Scheme::kFloat : ops::Scheme::kDynamicRange,
                      .float_bounds = kUnbounded,
                      .asymmetric_input = asymmetric});
  }

  Status AddIntegerInputs(int weights, int bias, const Multiplier& multiplier) {
    return AddInputs(weights, 0, bias,
                     {.scheme = ops::Scheme::kInteger,
                      .input_zero_point = input(0).quantization.zero_point(),
                      .bounds = ops::StoredRange(DType::kInt16),
                      .multipliers = {&multiplier, 1}});
  }

  // Declines if any weights are not constant.
  bool Emit(RunOperator run) {
    if (!all_constant_) return false;
    step_.node = nullptr;
    step_.integer = input(0).type != DType::kFloat32;
    step_.kernel = std::make_unique<RecurrentKernel>(lowering_.stage(), node_, std::move(run),
                                                     std::move(matrices_), lowering_.isa());
    lowering_.Emit(std::move(step_));
    return true;
  }

 private:
  const Tensor& input(int i) const { return lowering_.tensor(node_.inputs[i]); }
  int64_t Rows() const { return input(0).elements() / input(0).shape.back(); }
  bool IsConstant(int i) {
    all_constant_ = all_constant_ && lowering_.Constant(node_.inputs[i]) != nullptr;
    return all_constant_;
  }

  Status AddInputs(int weights, int source, int bias, const ops::Arithmetic& arithmetic) {
    const int32_t units = input(weights).dim(0);
    if (Rows() < kLeastRowsAhead || Rows() * units >= int64_t{1} << 28) return AddMatrix(weights);
    if (!IsConstant(weights) || (bias != kAbsent && !IsConstant(bias))) return {};
    const bool integer = arithmetic.scheme == ops::Scheme::kInteger;
    Convolution product{
        .input = lowering_.ImageOf(node_.inputs[source]),
        .output = lowering_.Temporary({.height = static_cast<int32_t>(Rows()),
                                       .channels = units,
                                       .element_bytes = integer ? 2 : 4}),
        .filter = {.constant = lowering_.Weights(node_.inputs[weights]),
                   .type =
                       arithmetic.scheme == ops::Scheme::kFloat ? DType::kFloat32 : DType::kInt8},
        .bias = bias != kAbsent ? &input(bias) : nullptr,
        .arithmetic = arithmetic,
        .type = input(source).type,
        .output_type = integer ? DType::kInt16 : DType::kFloat32,
        .label = "input products"};
    DescribeProduct(input(weights).dim(1), units, product);
    if (arithmetic.scheme == ops::Scheme::kDynamicRange) EmitSampling(lowering_, product);
    ASSIGN_OR_RETURN(const bool emitted, EmitDense(lowering_, product));
    if (!emitted) return AddMatrix(weights);
    matrices_[weights].products = &lowering_.tensor(product.output.value);
    step_.reads.push_back(product.output.value);
    return {};
  }

  Lowering& lowering_;
  const StageNode& node_;
  Step step_;
  std::vector<Matrix> matrices_;
  bool all_constant_ = true;
};

Status AddGate(const ops::LstmParams& params, int direction, int name, RecurrentStep& step) {
  const ops::LstmGate& gate = params.cells[direction].gates[name];
  RETURN_IF_ERROR(step.AddMatrix(gate.aux_weights));
  RETURN_IF_ERROR(step.AddMatrix(gate.recurrent_weights));
  if (params.integer.empty()) {
    return step.AddRealInputs(gate.weights, params.sequence.passes[direction].input,
                              params.asymmetric);
  }
  if (params.integer[0].narrow) return step.AddMatrix(gate.weights);
  return step.AddIntegerInputs(gate.weights, gate.early_bias(),
                               params.integer[0].gates[name].input.from_product);
}

Result<bool> LowerLstm(const ops::LstmParams& params, RecurrentStep step) {
  for (int direction = 0; direction < params.sequence.directions; ++direction) {
    const ops::LstmCell& cell = params.cells[direction];
    for (int name = cell.first_gate(); name < ops::kNumGates; ++name) {
      RETURN_IF_ERROR(AddGate(params, direction, name, step));
    }
    RETURN_IF_ERROR(step.AddMatrix(cell.projection));
  }
  return step.Emit([](const auto& node, const auto& routines) { ops::RunLstm(node, routines); });
}

Result<bool> LowerRnn(const ops::RnnParams& params, RecurrentStep step) {
  for (int direction = 0; direction < params.sequence.directions; ++direction) {
    const ops::RnnCell& cell = ops::kRnnCells[direction];
    const ops::Pass& pass = params.sequence.passes[direction];
    RETURN_IF_ERROR(step.AddRealInputs(cell.weights, pass.input, params.asymmetric));
    RETURN_IF_ERROR(step.AddMatrix(cell.recurrent_weights));
    if (pass.aux_input != kAbsent) RETURN_IF_ERROR(step.AddMatrix(cell.aux_weights));
  }
  return step.Emit([](const auto& node, const auto& routines) { ops::RunRnn(node, routines); });
}

Result<bool> LowerSvdf(Lowering& lowering, const StageNode& node) {
  RecurrentStep step(lowering, node);
  RETURN_IF_ERROR(step.AddMatrix(ops::kSvdfFeatureWeights));
  const auto type = [&](int input) { return lowering.tensor(node.inputs[input]).type; };
  const ops::TimeFilter filter =
      DotKernelsAt(lowering.isa()).paired[type(ops::kSvdfState)][type(ops::kSvdfTimeWeights)];
  return step.Emit([filter](const auto& context, const auto& routines) {
    ops::RunSvdf(context, routines, filter);
  });
}

// The joined input and the sums are outputs of the node, so other steps can give them.
Result<bool> LowerBasicLstm(Lowering& lowering, const StageNode& node) {
  using Lstm = ops::BasicLstm;
  const ValueId joined = node.outputs[Lstm::kJoined];
  const ValueId sums = node.outputs[Lstm::kSums];
  const Tensor& weights = lowering.tensor(node.inputs[Lstm::kWeights]);
  Convolution product{.input = lowering.ImageOf(joined),
                      .output = lowering.ImageOf(sums),
                      .filter = {.constant = lowering.Weights(node.inputs[Lstm::kWeights])},
                      .bias = lowering.Constant(node.inputs[Lstm::kBias]),
                      .arithmetic = {.float_bounds = kUnbounded},
                      .type = weights.type,
                      .output_type = lowering.tensor(sums).type,
                      .label = "gate products"};
  if (product.filter.constant == nullptr || product.bias == nullptr) return false;
  product.filter.type = product.filter.constant->tensor.type;
  if (product.integer()) {
    product.filter.zero_point = weights.quantization.zero_point();
    product.arithmetic = {.scheme = ops::Scheme::kInteger,
                          .input_zero_point = Lstm::kZeroPoint,
                          .bounds = ops::StoredRange(DType::kInt16),
                          .multipliers = {&node.params<Multiplier>(), 1}};
  }
  DescribeProduct(weights.dim(1), weights.dim(0), product);
  RETURN_IF_ERROR(EmitJoin(lowering, std::span(node.inputs).first(2), joined, 1));
  ASSIGN_OR_RETURN(const bool as_vector, EmitVectorProduct(lowering, product));
  if (!as_vector) RETURN_IF_ERROR(EmitDense(lowering, product).status());
  lowering.Emit(
      {.reads = {sums, node.inputs[Lstm::kOldCell]},
       .writes = {node.outputs[Lstm::kNewState], node.outputs[Lstm::kNewCell]},
       .kernel = std::make_unique<RecurrentKernel>(lowering.stage(), node, ops::FinishBasicLstm,
                                                   std::vector<Matrix>(), lowering.isa())});
  return true;
}

}  // namespace

Result<bool> LowerRecurrent(Lowering& lowering, const StageNode& node) {
  switch (node.op->code) {
    case OpCode::kLstm:
      if (node.options.as<LstmOptions>().kernel_type != LstmKernel::kFull) {
        return LowerBasicLstm(lowering, node);
      }
      [[fallthrough]];
    case OpCode::kUnidirectionalSequenceLstm:
    case OpCode::kBidirectionalSequenceLstm:
      return LowerLstm(node.params<ops::LstmParams>(), {lowering, node});
    case OpCode::kRnn:
    case OpCode::kUnidirectionalSequenceRnn:
    case OpCode::kBidirectionalSequenceRnn:
      return LowerRnn(node.params<ops::RnnParams>(), {lowering, node});
    case OpCode::kSvdf:
      return LowerSvdf(lowering, node);
    default:
      return false;
  }
}

}  // namespace darter::cpu
