#pragma once

#include <cstdint>

#include "darter/operator.h"
#include "ops/indexing/combine.h"

namespace darter::ops {

// What the body of a scatter or a window reduction does with its two scalars.
Result<Combination> CombinationOfBody(OpContext& node, int32_t subgraph);

}  // namespace darter::ops
