#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/kernels/table.h"

namespace darter::cpu {

struct ConvertKernels {
  // From `count` bytes of each of `rows` to an operand form. Every byte is first XORed with `flip`.
  using ToOperand = void (*)(const uint8_t* const* rows, size_t count, uint8_t flip, void* output);

  ToOperand copy_bytes = nullptr;
  ToOperand widen_bytes = nullptr;        // To int16.
  ToOperand interleave_pairs = nullptr;   // Two rows, widened.
  ToOperand interleave_shorts = nullptr;  // Two rows of int16, with no flip.
  ToOperand interleave_quads = nullptr;   // Four rows.

  void (*widen_float16)(const void* input, size_t count, float* output) = nullptr;
};
DARTER_DECLARE_KERNELS(ConvertKernels)

}  // namespace darter::cpu
