#pragma once

#include <vector>

#include "darter/graph.h"
#include "darter/status.h"
#include "format/flat_table.h"
#include "format/source.h"

namespace darter {

Result<std::vector<TensorInfo>> ReadTensors(Source& source, const FlatTables& tables);

}  // namespace darter
