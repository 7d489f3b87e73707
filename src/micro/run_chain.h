#pragma once

#include <span>

#include "micro/frame.h"

namespace darter::micro {

// Runs the nodes together, a row at a time.
Status RunChain(const Frame& frame, std::span<const NodeRecord> nodes);

}  // namespace darter::micro
