#pragma once

#include "runtime/program.h"

namespace darter {

// FULLY_CONNECTED(x[i]) = FULLY_CONNECTED(x)[i]. In the body of a recurrent loop, which passes x on
// unchanged and counts with i, that is one matrix product in the prologue for a window of
// iterations, and not one vector product in each. The nodes must have their modes.
void HoistLoopProducts(Program& program, const Resolver& resolver);

}  // namespace darter
