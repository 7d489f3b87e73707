#pragma once

#include <cstdint>

#include "cpu/layers/lowering.h"

namespace darter::cpu {

// Layers cannot fail, so ahead of an integer division goes a step that does if a divisor is zero.
void EmitDivisorCheck(Lowering& lowering, const StageNode& node, int32_t zero_point);

}  // namespace darter::cpu
