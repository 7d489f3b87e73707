#pragma once

// Which of TensorFlow's operators a model may use without the caller's leave.

#include "darter/status.h"
#include "flex/node_def.h"

namespace darter::delegates {

// Refuses those known to reach outside the process's memory, and calls, which could be of those.
Status CheckStaysInMemory(const flex::NodeDef& def);
// For an operator that TensorFlow calls stateful: refuses all but those known to be harmless.
Status CheckStateIsHarmless(const flex::NodeDef& def);

}  // namespace darter::delegates
