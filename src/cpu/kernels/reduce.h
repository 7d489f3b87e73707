#pragma once

#include <cstddef>

#include "cpu/kernels/map.h"
#include "cpu/kernels/table.h"

namespace darter::cpu {

// A unit is a matrix of `length` rows of `inner` elements, and gives `inner` results. Only the
// first `columns` of those are computed. The input needs readable slack.
struct Reduction {
  size_t length = 1;
  size_t inner = 1;
  size_t columns = 1;
};

struct Search {
  Reduction reduction{};
  bool largest = true;
  bool wide = false;  // Positions are int64, not int32.
};

struct ReduceKernels {
  // Integers give int32.
  ByType<Map<Reduction>> sum, maximum, minimum;
  // The first position of the extreme, passing over NaN.
  ByType<Map<Search>> find_extreme;
};
DARTER_DECLARE_KERNELS(ReduceKernels)

}  // namespace darter::cpu
