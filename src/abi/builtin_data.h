#pragma once

// The structs of builtin_op_data.h, to and from our options. `keeper` is given the struct, or what
// the options point to.

#include "darter/graph.h"
#include "darter/status.h"

namespace darter::abi {

// Null for an operator without a struct. Fails if a list is too long for the struct.
Result<void*> ExportOptions(OpCode code, const Options& options, Graph& keeper);

// `rank` is that of the node's first input: some structs have an entry per axis, and no count.
Result<Options> ImportOptions(OpCode code, const void* builtin_data, int rank, Graph& keeper);

}  // namespace darter::abi
