#pragma once

// RNN and its two sequence forms: state = activation(weights . input + recurrent . state + bias).

#include <cstdint>

#include "ops/recurrent/routines.h"
#include "ops/recurrent/sequence.h"

namespace darter::ops {

// The positions of the inputs of one direction.
struct RnnCell {
  int weights;
  int recurrent_weights;
  int bias;
  int state;
  int aux_weights;
};
inline constexpr RnnCell kRnnCells[] = {{1, 2, 3, 4, 10}, {5, 6, 7, 8, 11}};

struct RnnParams {
  Sequence sequence;
  Activation activation;
  bool asymmetric;
  int32_t extent;  // The most rows or columns of any matrix.
};

void RunRnn(const OpContext& node, const Routines& routines);

}  // namespace darter::ops
