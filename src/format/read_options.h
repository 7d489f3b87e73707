#pragma once

#include "darter/options.h"
#include "darter/status.h"
#include "format/array_reader.h"
#include "format/flat_table.h"

namespace darter {

// The builtin options of a node's table, from whichever of its two unions holds them.
Result<Options> ReadOptions(ArrayReader& arrays, const FlatTable& node);

}  // namespace darter
