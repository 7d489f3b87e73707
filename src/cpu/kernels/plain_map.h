#pragma once

#include <cstdint>

#include "cpu/kernels/float_map.h"
#include "cpu/kernels/integer_map.h"
#include "cpu/kernels/map.h"
#include "cpu/kernels/table.h"

namespace darter::cpu {

// How a first number relates to a second. No relation holds with NaN, unless it is negated.
struct Relation {
  enum class Kind : uint8_t { kLess, kLessOrEqual, kEqual };

  Kind kind = Kind::kLess;
  bool negated = false;
};

// Between the keys of two bytes, which are listed by their unsigned bits.
struct ByteRelation {
  Relation relation{};
  int32_t keys[2][256] = {};
};

// Between the real values of two int16.
struct WordRelation {
  Relation relation{};
  AffineScale scales[2] = {};
};

// Elementwise maps that round to no quantized type, equal to the reference kernels.
struct PlainMapKernels {
  using Plain = Map<NoParams>;

  Plain select[4];  // For elements of 1, 2, 4 and 8 bytes.
  // Writes each element of 1, 2 or 4 bytes so many times, which fill kWidestVector or more.
  Map<size_t> repeat[3];
  ByType<Map<Relation>> compare;
  Map<ByteRelation> compare_bytes;
  Map<WordRelation> compare_words;

  ByType<Plain> from_float;
  Plain bool_to_float, int32_to_float, half_to_float, float_to_half;
  Plain int64_to_int32, int32_to_int64;

  // Of int32. No divisor is zero.
  Plain add, sub, mul, div, floor_div, floor_mod;
};
DARTER_DECLARE_KERNELS(PlainMapKernels)

}  // namespace darter::cpu
