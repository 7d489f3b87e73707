#pragma once

#include "ops/elementwise/arithmetic.h"

namespace darter::ops {

// The orderings of two values for which a comparison is true.
struct Accepted {
  bool less = false;
  bool equal = false;
  bool greater = false;
  bool unordered = false;

  template <typename T>
  bool operator()(T a, T b) const {
    return a < b ? less : a == b ? equal : a > b ? greater : unordered;
  }
};

// The prepared parameters of the six comparisons.
struct Comparison {
  Accepted accepted{};
  // 8-bit values are compared as reals with eight fraction bits.
  CommonScale first{};
  CommonScale second{};
};

}  // namespace darter::ops
