#pragma once

#include <span>

#include "cpu/layers/lowering.h"

namespace darter::cpu {

// A step that joins `inputs` along an axis of the output, which they may lack.
Status EmitJoin(Lowering& lowering, std::span<const ValueId> inputs, ValueId output, int axis);

}  // namespace darter::cpu
