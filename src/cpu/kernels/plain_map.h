#pragma once

#include <cstdint>

#include "cpu/kernels/float_map.h"
#include "cpu/kernels/map.h"
#include "cpu/kernels/table.h"

namespace darter::cpu {

// The orderings of two numbers for which a comparison is true.
struct Orderings {
  bool less = false;
  bool equal = false;
  bool greater = false;
  bool unordered = false;
};

// Elementwise maps of bools and of numbers that are not quantized, equal to the reference kernels.
struct PlainMapKernels {
  using Plain = Map<NoParams>;

  Plain select[4];  // For elements of 1, 2, 4 and 8 bytes.
  ByType<Map<Orderings>> compare;

  ByType<Plain> from_float;
  Plain bool_to_float, int32_to_float, half_to_float, float_to_half;
  Plain int64_to_int32, int32_to_int64;

  // Of int32. No divisor is zero.
  Plain add, sub, mul, div, floor_div, floor_mod;
};
DARTER_DECLARE_KERNELS(PlainMapKernels)

}  // namespace darter::cpu
