#pragma once

#include "darter/options.h"
#include "darter/status.h"
#include "format/flat_table.h"
#include "format/source.h"

namespace darter {

// The builtin options of a node's table, from whichever of its two unions holds them.
Result<Options> ReadOptions(Source& source, const FlatTable& node);

}  // namespace darter
