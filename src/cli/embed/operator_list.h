#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "darter/graph.h"
#include "darter/operator.h"

namespace darter::cli {

struct OperatorList {
  std::vector<const Operator*> operators;
  std::vector<std::string_view> symbols;  // As ops/operators.h spells them.
  std::set<std::string> missing;          // The names of those that microcontrollers lack.
};

// The operators that the graph uses, and that the desktop has.
OperatorList ListOperators(const Graph& graph);

}  // namespace darter::cli
