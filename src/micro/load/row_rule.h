#pragma once

#include "micro/frame.h"

namespace darter::micro {

// How a prepared node that has no scratch can run a row at a time, if it can.
RowRule RowRuleOf(const Frame& frame, const NodeRecord& node);

}  // namespace darter::micro
