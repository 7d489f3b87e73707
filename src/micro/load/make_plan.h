#pragma once

#include <cstddef>
#include <span>

#include "darter/micro.h"
#include "micro/workspace.h"

namespace darter::micro {

// The plan's tables are what the workspace, which must be fresh, has kept.
Result<Plan> MakePlan(std::span<const std::byte> model, Operators operators, Workspace& workspace);

}  // namespace darter::micro
