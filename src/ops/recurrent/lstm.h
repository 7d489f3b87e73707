#pragma once

// What the forms of the LSTM share. One step is
//
//   gate   = sigmoid(weights . input + recurrent . state + peephole * cell + bias)
//   cell   = clip(forget gate * cell + input gate * activation(the same sum for the cell "gate"))
//   state  = clip(projection . (output gate * activation(cell)) + projection bias)
//
// With layer normalization a sum is normalized and scaled before its bias is added. With no input
// gate, one minus the forget gate stands in for it. The output gate peeps at the new cell.

#include <cstddef>
#include <cstdint>
#include <span>

#include "darter/operator.h"
#include "ops/param_span.h"
#include "ops/recurrent/routines.h"
#include "ops/recurrent/sequence.h"

namespace darter::ops {

// In the order of the node's inputs.
enum GateName : uint8_t { kInputGate, kForgetGate, kCellGate, kOutputGate, kNumGates };

// Positions among the node's inputs, or kAbsent.
struct LstmGate {
  int weights = kAbsent;
  int aux_weights = kAbsent;
  int recurrent_weights = kAbsent;
  int peephole = kAbsent;
  int norm = kAbsent;
  int bias = kAbsent;

  // The bias, unless it is added after normalization.
  int early_bias() const { return norm == kAbsent ? bias : kAbsent; }
};

// One direction. Its Pass has the width of the state.
struct LstmCell {
  LstmGate gates[kNumGates];
  int projection = kAbsent;
  int projection_bias = kAbsent;
  int state = kAbsent;
  int cell_state = kAbsent;
  int32_t units = 0;

  bool has_input_gate() const { return gates[kInputGate].weights != kAbsent; }
  int first_gate() const { return has_input_gate() ? kInputGate : kForgetGate; }
};

struct IntegerLstmScales;

struct LstmParams {
  Sequence sequence;
  LstmCell cells[2];
  Activation activation = Activation::kNone;
  float cell_clip = 0;  // Clips apply when positive.
  float projection_clip = 0;
  bool asymmetric = false;
  ParamSpan<const IntegerLstmScales> integer{};  // One, or none for a float input.
};

// The eval of LSTM's full kernel and of both sequence forms.
void RunLstm(const OpContext& node, const LstmRoutines& routines);

// Each prepare gets operands whose shapes are checked, checks their types, and sets the parameters
// and the scratch.
Status PrepareFloatLstm(OpContext& node, const LstmParams& params);
void RunFloatLstm(const OpContext& node, const LstmRoutines& routines);
Status PrepareIntegerLstm(OpContext& node, LstmParams params);
void RunIntegerLstm(const OpContext& node, const LstmRoutines& routines);

// LSTM's basic kernel, which has other operands, and a Multiplier for its sums as parameters.
struct BasicLstm {
  enum Input : uint8_t { kInput, kOldState, kWeights, kBias, kOldCell, kNumInputs };
  enum Output : uint8_t { kNewState, kNewCell, kJoined, kSums, kNumOutputs };
  static constexpr int32_t kZeroPoint = 128;  // Of the quantized input and state.
};
Status PrepareBasicLstm(OpContext& node);
void RunBasicLstm(const OpContext& node);
// Its last part, from the sums and the old cell to the new cell and state.
void FinishBasicLstm(const OpContext& node, const LstmRoutines& routines);

}  // namespace darter::ops
