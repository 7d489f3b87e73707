#pragma once

#include <utility>
#include <vector>

#include "darter/graph.h"
#include "darter/operator.h"

namespace darter {

// Finds the operator of a node among the user's and then in the table.
class Resolver {
 public:
  explicit Resolver(std::vector<const Operator*> user_operators)
      : user_operators_(std::move(user_operators)) {}

  // Where there is none, one that cannot be prepared.
  const Operator* Find(const Node& node) const;
  bool IsUsers(const Operator* op) const;

  // Names all the operators that cannot be found in `roots` and the subgraphs that they call.
  Status Check(const Graph& graph, std::vector<int32_t> roots) const;
  // The same for all the entry points of `graph`, unless one of them can run.
  Status CheckAnyRuns(const Graph& graph) const;

 private:
  std::vector<const Operator*> user_operators_;
};

}  // namespace darter
