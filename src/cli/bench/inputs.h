#pragma once

#include "cli/commands.h"
#include "cli/session.h"

namespace darter::cli {

Status ResizeInputs(Session& session, const BenchInputs& inputs);

// Gives each allocated input the contents of its file, or else seeded random values.
Status FillInputs(Session& session, const BenchInputs& inputs);

}  // namespace darter::cli
