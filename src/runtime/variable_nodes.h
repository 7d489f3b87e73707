#pragma once

// What a program does about its nodes that name, read and assign resource variables.

#include <vector>

#include "runtime/program.h"

namespace darter {

// Finds each READ_VARIABLE whose result passes through DYNAMIC_UPDATE_SLICE nodes alone and is then
// assigned to the same variable, with no other use of that variable between.
void MarkLendingReads(Program& program, const Resolver& resolver);

// Each read and assignment ends a stage, and streaming models have two for every layer. This moves
// handles to the prologue, and returns the sites with reads ahead of the pure nodes around them and
// assignments behind. The nodes must have their modes.
std::vector<int32_t> GroupVariableNodes(Program& program, const Resolver& resolver);

}  // namespace darter
