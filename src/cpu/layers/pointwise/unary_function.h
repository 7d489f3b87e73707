#pragma once

#include <vector>

#include "cpu/layers/lowering.h"

namespace darter::cpu {

// Elementwise nodes that compute a result from nothing but one value and scalar constants.
struct UnaryFunction {
  ValueId argument = kOmitted;
  std::vector<const StageNode*> nodes{};  // Last to first.
};

// Those that end with `last`, shortest first and up to a modest length.
std::vector<UnaryFunction> UnaryFunctionsOf(const Lowering& lowering, const StageNode& last);

}  // namespace darter::cpu
