#pragma once

// Operators that no model names. A Program adds them.

#include "darter/operator.h"

namespace darter {

// Passes a value into or out of an inlined subgraph.
extern const Operator kForward;
// Copies input 1 over input 0, a variable tensor.
extern const Operator kWriteVariableTensor;
// Input 0, with the rows of input 1 in place of the row that input 2 names.
extern const Operator kReplaceRow;
// Input 0 is FULLY_CONNECTED of input 1. Gives its rows for those of input 1 that input 2 names.
extern const Operator kGatherProducts;

}  // namespace darter
