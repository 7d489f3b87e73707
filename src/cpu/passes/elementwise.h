#pragma once

#include "stage/stage.h"

namespace darter::cpu {

// Whether each output element depends only on the inputs at its place, by prepared parameters that
// hold for any shape.
bool IsElementwise(const Stage& stage, const StageNode& node);

}  // namespace darter::cpu
