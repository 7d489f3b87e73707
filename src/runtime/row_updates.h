#pragma once

#include "runtime/program.h"

namespace darter {

// The converter writes `x[i] = row`, as every step of a Keras RNN does, as a CONCATENATION of
// x[:i], the row and x[i + 1:]. Those slices have another shape in each iteration, so a loop would
// compile at every step and copy all of x. This makes it one node, which can work in place.
void FuseRowUpdates(Program& program, const Resolver& resolver);

}  // namespace darter
