#pragma once

// What a plan need not keep of a prepared node.

#include "darter/operator.h"
#include "micro/workspace.h"

namespace darter::micro {

// False for the usual operators whose parameters say all that their options did.
bool EvalMayReadOptions(const Operator& op);

// Drops the multipliers that a convolution or a fully connected layer can derive as it runs. Its
// parameters are the last thing that the workspace kept. Gives where they are now.
const void* DropMultipliers(const OpContext& node, OpCode code, const void* params,
                            Workspace& workspace);

}  // namespace darter::micro
