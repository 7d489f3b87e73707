#pragma once

#include "cpu/layers/lowering.h"

namespace darter::cpu {

// Computes the second output of a MaxPoolingWithArgmax2D, or declines.
bool EmitTaps(Lowering& lowering, const StageNode& node);

}  // namespace darter::cpu
