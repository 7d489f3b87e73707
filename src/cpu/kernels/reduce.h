#pragma once

#include <cstddef>

#include "cpu/kernels/map.h"
#include "cpu/kernels/table.h"

namespace darter::cpu {

// A unit is a matrix of `length` rows of `inner` elements, and gives `inner` results. Only the
// first `columns` of those are computed.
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
  // The input needs readable slack if the columns or, where `inner` is 1, a unit have fewer than
  // kWidestVector bytes. Sums of integers are int32.
  ByType<Map<Reduction>> sum, maximum, minimum;
  // Of float32, in the reference kernel's order, since another might overflow.
  Map<Reduction> product;
  // The first position of the extreme, passing over NaN. The input needs readable slack.
  ByType<Map<Search>> find_extreme;
};
DARTER_DECLARE_KERNELS(ReduceKernels)

}  // namespace darter::cpu
