#pragma once

#include "runtime/program.h"

namespace darter {

// Decides how each node of a flattened program runs, and fills in its segments.
void CutIntoSegments(Program& program, const Resolver& resolver, Reordering reordering);

}  // namespace darter
