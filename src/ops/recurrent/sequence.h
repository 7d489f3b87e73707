#pragma once

// How the RNNs and LSTMs go through their input: one step, or a sequence in one direction or both.

#include <cstdint>
#include <span>

#include "darter/operator.h"

namespace darter::ops {

// In place of the position of an input.
inline constexpr int kAbsent = -1;

// Row `row` of a tensor that is taken to have rows of `width` elements, or of its last extent.
template <typename T, typename AnyTensor>
auto RowOf(AnyTensor& tensor, int64_t row, int64_t width) {
  return tensor.template flat<T>().subspan(row * width, width);
}
template <typename T, typename AnyTensor>
auto RowOf(AnyTensor& tensor, int64_t row) {
  return RowOf<T>(tensor, row, tensor.shape.back());
}

// Checks a state, of any shape, that has a row for each sequence.
Status RequireState(const Tensor& state, DType type, int64_t batches, int64_t width);

// One direction. It reads inputs `input` and `aux_input`, and fills `width` columns of an output.
struct Pass {
  int input = 0;
  int aux_input = kAbsent;
  int output = 0;
  int32_t first_column = 0;
  int32_t width = 0;
  bool backward = false;

  template <typename T>
  std::span<T> OutputRow(const OpContext& node, int64_t row) const {
    return RowOf<T>(node.output(output), row).subspan(first_column, width);
  }
};

struct Sequence {
  int32_t batches = 0;
  int32_t steps = 1;
  bool time_major = true;
  int directions = 1;
  Pass passes[2];

  // Input 0 is [batches, features].
  static Result<Sequence> OneStep(const OpContext& node);
  // Input 0 is [batches, steps, features], or [steps, batches, features] if time-major.
  static Result<Sequence> Forward(const OpContext& node, bool time_major);
  // Input `aux_input` is optional. With weights of its own it feeds both directions; without, it is
  // the input of the backward one.
  static Result<Sequence> BothWays(const OpContext& node, bool time_major, int aux_input,
                                   bool has_aux_weights, bool merge_outputs);

  // Once each pass has its width.
  Status SetOutputShapes(OpContext& node);

  // Calls step(batch, row) in the order of time, where `row` is in both the input and the output.
  template <typename Step>
  void ForEachStep(const Pass& pass, const Step& step) const {
    for (int64_t batch = 0; batch < batches; ++batch) {
      for (int64_t i = 0; i < steps; ++i) {
        const int64_t time = pass.backward ? steps - 1 - i : i;
        step(batch, time_major ? time * batches + batch : batch * steps + time);
      }
    }
  }
};

}  // namespace darter::ops
