#pragma once

#include <cstdint>

#include "darter/operator.h"

namespace darter::ops {

// An integer of the node's FlexBuffers options, which must be present and within the bounds.
Result<int32_t> IntOption(const OpContext& node, const char* key, int32_t low,
                          int32_t high = INT32_MAX);

// False when it is absent.
Result<bool> BoolOption(const OpContext& node, const char* key);

}  // namespace darter::ops
