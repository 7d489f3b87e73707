#pragma once

#include <cstdint>

#include "cpu/kernels/map.h"
#include "cpu/kernels/table.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/elementwise/quantize.h"

namespace darter::cpu {

// An 8-bit ADD or SUB in one multiply-add, which is off by less than `margin`. A vector with a sum
// so near a rounding boundary that this could matter, one in thousands, is done again exactly.
//
// With a and b as signed bytes times 256, a sum has `fraction_bits` and is
// a * high[0] + b * high[1] + ((a * low[0] + b * low[1]) >> 15) + bias.
struct ByteSum {
  int16_t high[2] = {};
  int16_t low[2] = {};
  int32_t bias = 0;  // Includes half a step and the margin.
  int32_t fraction_bits = 0;
  int32_t margin = 0;
  uint8_t flip = 0;  // Makes stored bytes signed.
  ops::AddParams exact_params{};
  Map<ops::AddParams> exact{};
};

// A word multiplier has an exponent from -16 to -1, and one of the low 16 bits of its mantissa set.
// No product of two bytes then lies halfway in the first rounding, which is not symmetric.
//
// An 8-bit MUL that has one.
struct ByteProduct {
  ops::MulParams params{};
  uint8_t flip = 0;  // Makes stored bytes unsigned.
};

// clamp(signed(x ^ input_flip) + offset) ^ output_flip.
struct ByteShift {
  uint8_t input_flip = 0;
  int8_t offset = 0;
  int8_t low = 0;
  int8_t high = 0;
  uint8_t output_flip = 0;
};

struct alignas(64) ByteLookup {
  uint8_t entries[256] = {};
  // In each half of the table: the first 16 entries, then each XOR the one 16 before it.
  uint8_t changes[256] = {};
};

struct AffineScale {
  float scale = 1;
  int32_t zero_point = 0;
};

// Elementwise maps to or from quantized integers, equal to the reference kernels bit for bit.
struct IntegerMapKernels {
  ByType<Map<ops::AddParams>> add, sub, squared_difference;
  ByType<Map<ops::MulParams>> mul, div;  // No divisor is zero.
  ByType<Map<ops::PreluParams>> prelu;
  ByType<Map<bool>> extreme;  // True takes the larger.
  Map<ByteSum> byte_sum;
  Map<ByteProduct> byte_product;
  // An int8 SQUARED_DIFFERENCE. Each input is halved or has a word multiplier, and the exponent of
  // the output's is from -31 to -1.
  Map<ops::AddParams> byte_squares;

  Map<ByteShift> shift_bytes;
  Map<ByteLookup> look_up_bytes;
  Map<const uint16_t*> look_up_words;

  ByType<Map<AffineScale>> quantize, dequantize;
  // By input type, then output type. An input less its zero point must fit 32 bits.
  ByType<ByType<Map<ops::RequantizeParams>>> requantize;
};
DARTER_DECLARE_KERNELS(IntegerMapKernels)

}  // namespace darter::cpu
