#pragma once

// The two integer LSTMs. Both have an int8 input, state and weights and an int16 cell. The sum of
// a gate is Q3.12, and its value Q0.15. The cell's activation is always tanh.
//
// The usual one keeps all that is between in 16 bits, and has five intermediates: the four sums
// before normalization, and the hidden values before the projection.
//
// The narrow one has twelve: for each gate the sum, and the products with the input and the state,
// which it keeps in 8 bits. It normalizes and activates in float, and has no input gate.

#include <cstdint>
#include <span>

#include "base/fixed_point.h"
#include "ops/recurrent/lstm.h"

namespace darter::ops {

struct IntegerLstmScales {
  // From a matrix product to the sum of a gate.
  struct Term {
    Multiplier from_product{};
    // Narrow only: the product is an int8 with this zero point, which is then rescaled again.
    int32_t zero_point = 0;
    Multiplier to_sum{};
  };
  struct Gate {
    Term input{};
    Term state{};
    Multiplier peephole{};
    Multiplier norm{};           // The scale of the normalization weights, times 2^12.
    int32_t least_variance = 1;  // Stands in for a variance of zero.
  };

  bool narrow = false;
  Gate gates[kNumGates];
  int cell_integer_bits = 0;
  Multiplier hidden{};
  int32_t hidden_zero_point = 0;
  Multiplier projection{};
  // Limits on stored values; zero for none.
  int32_t cell_clip = 0;
  int32_t projection_clip = 0;
};

// Checks the types and quantization of the operands.
Result<IntegerLstmScales> DeriveIntegerLstmScales(const OpContext& node, const LstmParams& params);

}  // namespace darter::ops
