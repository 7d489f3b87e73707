#pragma once

// The prepared parameters of the matrix products.

#include <cstdint>

#include "ops/linear/arithmetic.h"
#include "ops/linear/quant_spec.h"

namespace darter::ops {

// FULLY_CONNECTED: input [rows, depth], weights [units, depth], bias.
struct FullyConnectedParams {
  enum class Layout : uint8_t {
    kRows,
    kBlockScaled,  // Rows of weights with a scale per block; see block_product.h.
    kQuantSpec,    // Rows of weights, and an input with a scale per block.
    kShuffled,     // Signed tiles of 4 units by 16, row-major, in a tensor that says uint8.
  };

  int64_t rows = 0;
  int32_t depth = 0;
  int32_t units = 0;
  Layout layout = Layout::kRows;
  // A fused activation that is not a clamp, which only kDynamicRange allows.
  Activation final_activation = Activation::kNone;
  Arithmetic arithmetic{};
  QuantSpec spec{};
};

// BATCH_MATMUL: matrices [rows, depth] times [depth, columns], each stored transposed if its flag
// says so. The second operand plays the weights, and its columns are the output channels.
struct BatchMatMulParams {
  // The leading axes of the output, and of each operand widened to the same rank.
  Shape batch{};
  Shape left_batch{};
  Shape right_batch{};
  int32_t rows = 0;
  int32_t depth = 0;
  int32_t columns = 0;
  bool left_transposed = false;
  bool right_transposed = false;
  Arithmetic arithmetic{};

  // Which of an operand's matrices takes part at position `at` of the batch.
  static int64_t MatrixAt(const Shape& operand_batch, Index at) {
    for (int axis = 0; axis < at.rank(); ++axis) {
      if (operand_batch[axis] == 1) at[axis] = 0;
    }
    return operand_batch.OffsetOf(at);
  }
};

}  // namespace darter::ops
