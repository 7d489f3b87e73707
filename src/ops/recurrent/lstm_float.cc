// The LSTM with float states, and float or dynamic-range weights.

#include <algorithm>
#include <cmath>

#include "ops/activation.h"
#include "ops/linear/float_activation.h"
#include "ops/operands.h"
#include "ops/recurrent/lstm.h"
#include "ops/recurrent/real_weights.h"

namespace darter::ops {
namespace {

int32_t LargestExtent(const OpContext& node, const LstmCell& cell, const Pass& pass) {
  const int32_t aux = pass.aux_input != kAbsent ? node.input(pass.aux_input).shape.back() : 0;
  return std::max({cell.units, pass.width, node.input(pass.input).shape.back(), aux});
}

void Clip(float limit, std::span<float> values) {
  if (limit <= 0) return;
  for (float& value : values) value = Bounds<float>{-limit, limit}.Clamp(value);
}

void Normalize(std::span<const float> weights, std::span<float> values) {
  const auto count = static_cast<float>(values.size());
  float sum = 0;
  for (const float value : values) sum += value;
  const float mean = sum / count;
  float squares = 0;
  for (const float value : values) squares += (value - mean) * (value - mean);
  const float inverse = 1 / std::sqrt(squares / count + 1e-8F);
  for (size_t i = 0; i < values.size(); ++i) values[i] = (values[i] - mean) * inverse * weights[i];
}

class FloatLstm {
 public:
  FloatLstm(Workspace& workspace, const OpContext& node, const LstmRoutines& routines,
            int direction)
      : node_(node),
        routines_(routines),
        params_(node.params<LstmParams>()),
        cell_(params_.cells[direction]),
        pass_(params_.sequence.passes[direction]),
        products_(workspace, node, routines, LargestExtent(node, cell_, pass_),
                  params_.asymmetric) {
    for (std::span<float>& gate : gates_) gate = workspace.Take<float>(cell_.units);
  }

  void Step(int64_t batch, int64_t row) {
    const std::span<float> state = RowOf<float>(node_.variable(cell_.state), batch, pass_.width);
    const std::span<float> cell =
        RowOf<float>(node_.variable(cell_.cell_state), batch, cell_.units);
    for (const std::span<float> gate : gates_) std::ranges::fill(gate, 0.0F);
    products_.SetVector(RowOf<float>(node_.input(pass_.input), row));
    for (int i = cell_.first_gate(); i < kNumGates; ++i) {
      products_.AddInputTo(cell_.gates[i].weights, row, gates_[i]);
    }
    if (pass_.aux_input != kAbsent) {
      AddToGates(&LstmGate::aux_weights, RowOf<float>(node_.input(pass_.aux_input), row));
    }
    AddToGates(&LstmGate::recurrent_weights, state);

    for (int i = cell_.first_gate(); i < kOutputGate; ++i) FinishGate(i, cell);
    for (size_t i = 0; i < cell.size(); ++i) {
      const float forget = gates_[kForgetGate][i];
      const float admit = cell_.has_input_gate() ? gates_[kInputGate][i] : 1 - forget;
      cell[i] = forget * cell[i] + admit * gates_[kCellGate][i];
    }
    Clip(params_.cell_clip, cell);
    FinishGate(kOutputGate, cell);

    const std::span<float> hidden = gates_[kCellGate];
    std::ranges::copy(cell, hidden.begin());
    routines_.Activate(params_.activation, hidden);
    for (size_t i = 0; i < hidden.size(); ++i) hidden[i] *= gates_[kOutputGate][i];
    Project(hidden, state);
    std::ranges::copy(state, pass_.OutputRow<float>(node_, row).begin());
  }

 private:
  void AddToGates(int LstmGate::* weights, std::span<const float> vector) {
    products_.SetVector(vector);
    for (int i = cell_.first_gate(); i < kNumGates; ++i) {
      products_.AddTo(cell_.gates[i].*weights, gates_[i]);
    }
  }

  void FinishGate(int name, std::span<const float> cell) {
    const LstmGate& gate = cell_.gates[name];
    const std::span<float> sums = gates_[name];
    if (gate.peephole != kAbsent) {
      products_.SetVector(cell);
      products_.AddTo(gate.peephole, sums);
    }
    if (gate.norm != kAbsent) Normalize(node_.input(gate.norm).flat<float>(), sums);
    const std::span<const float> bias = node_.input(gate.bias).flat<float>();
    for (size_t i = 0; i < sums.size(); ++i) sums[i] += bias[i];
    if (name == kCellGate) {
      routines_.Activate(params_.activation, sums);
    } else {
      routines_.Logistic(sums);
    }
  }

  void Project(std::span<const float> hidden, std::span<float> state) {
    if (cell_.projection == kAbsent) {
      std::ranges::copy(hidden, state.begin());
      return;
    }
    if (cell_.projection_bias == kAbsent) {
      std::ranges::fill(state, 0.0F);
    } else {
      CopyBytes(state.data(), node_.input(cell_.projection_bias).data, state.size_bytes());
    }
    products_.SetVector(hidden);
    products_.AddTo(cell_.projection, state);
    Clip(params_.projection_clip, state);
  }

  const OpContext& node_;
  const LstmRoutines& routines_;
  const LstmParams& params_;
  const LstmCell& cell_;
  const Pass& pass_;
  RealProducts products_;
  std::span<float> gates_[kNumGates];
};

Status CheckTypes(const OpContext& node, std::initializer_list<int> weights,
                  std::initializer_list<int> floats) {
  for (const int i : weights) {
    if (i == kAbsent) continue;
    RETURN_IF_ERROR(RequireRealWeights(node.input(i), node.input(i).shape, "the weights"));
  }
  for (const int i : floats) {
    if (i == kAbsent) continue;
    RETURN_IF_ERROR(RequireType(node.input(i), DType::kFloat32, "each bias and normalization"));
  }
  return {};
}

}  // namespace

Status PrepareFloatLstm(OpContext& node, const LstmParams& params) {
  RETURN_IF_ERROR(RequireKnownActivation(params.activation));
  RETURN_IF_ERROR(node.SetParams(params));
  size_t scratch = 0;
  for (int direction = 0; direction < params.sequence.directions; ++direction) {
    const LstmCell& cell = params.cells[direction];
    for (const LstmGate& gate : std::span(cell.gates).subspan(cell.first_gate())) {
      RETURN_IF_ERROR(
          CheckTypes(node, {gate.weights, gate.aux_weights, gate.recurrent_weights, gate.peephole},
                     {gate.norm, gate.bias}));
    }
    RETURN_IF_ERROR(CheckTypes(node, {cell.projection}, {cell.projection_bias}));
    scratch = std::max(scratch, ScratchOf<FloatLstm>(node, LstmRoutines(node), direction));
  }
  return node.RequestScratch(scratch);
}

void RunFloatLstm(const OpContext& node, const LstmRoutines& routines) {
  const Sequence& sequence = node.params<LstmParams>().sequence;
  for (int direction = 0; direction < sequence.directions; ++direction) {
    Workspace workspace(node.scratch<std::byte>());
    FloatLstm lstm(workspace, node, routines, direction);
    sequence.ForEachStep(sequence.passes[direction],
                         [&](int64_t batch, int64_t row) { lstm.Step(batch, row); });
  }
}

}  // namespace darter::ops
