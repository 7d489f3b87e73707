#pragma once

// Copies of an input in the form that a kernel multiplies, with padding written out.

#include <cstdint>

#include "cpu/kernels/form.h"
#include "cpu/layers/lowering.h"

namespace darter::cpu {

struct Margins {
  int32_t top = 0;
  int32_t bottom = 0;
  int32_t left = 0;
  int32_t right = 0;

  bool operator==(const Margins&) const = default;
};

// How the stored bytes of a tensor become the integers of an operand.
struct Encoding {
  uint8_t stored_zero = 0;
  uint8_t flip = 0;
  int32_t zero_point = 0;  // In the operand.

  // Floats, and int16 about zero, are copied as they are.
  static Encoding For(Form form, DType type, int32_t zero_point);
  static Encoding OfBytes(DType type, int32_t zero_point, bool to_signed);
};

struct OperandRequest {
  Form form = Form::kFloat;  // kFloat copies elements of any type.
  Encoding encoding{};
  Margins margins{};

  // For depthwise filters: each element is a word with that channel from several rows, which are
  // `dilation` apart. Row (q * dilation + r) starts with row (2 * q * dilation + r) of the padded
  // input, and there are `interleaved_height` of them.
  int32_t interleaved_height = 0;
  int32_t dilation = 1;
};

Image EmitOperand(Lowering& lowering, const Image& input, const OperandRequest& request);

}  // namespace darter::cpu
