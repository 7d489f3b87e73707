#pragma once

#include <string_view>
#include <vector>

#include "darter/graph.h"
#include "darter/operator.h"

namespace darter::cli {

struct OperatorList {
  std::vector<const Operator*> operators;
  std::vector<std::string_view> symbols;  // As ops/operators.h spells them.
};

// The operators that the graph uses, or an error that names all that microcontrollers lack.
Result<OperatorList> ListOperators(const Graph& graph);

}  // namespace darter::cli
