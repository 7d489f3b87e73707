#pragma once

#include "ops/recurrent/routines.h"

namespace darter::ops {

// The position of the one input that is a matrix to Routines.
inline constexpr int kSvdfFeatureWeights = 1;

void RunSvdf(const OpContext& node, const Routines& routines);

}  // namespace darter::ops
