#pragma once

#include "micro/frame.h"

namespace darter::micro {

Status RunSubgraph(const Frame& frame);

}  // namespace darter::micro
