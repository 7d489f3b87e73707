#pragma once

#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "darter/graph.h"
#include "darter/operator.h"

namespace darter {

// Finds the operator of a node among the user's and then in the table.
class Resolver {
 public:
  using ByNode = std::unordered_map<const Node*, const Operator*>;

  static Result<Resolver> Create(std::vector<const Operator*> by_name, ByNode by_node);

  // Where there is none, one that cannot be prepared.
  const Operator* Find(const Node& node) const;
  bool IsUsers(const Operator* op) const { return users_.contains(op); }

  // Names all the operators that cannot be found in `roots` and the subgraphs that they call.
  Status Check(const Graph& graph, std::vector<int32_t> roots) const;
  // The same for all the entry points of `graph`, unless one of them can run.
  Status CheckAnyRuns(const Graph& graph) const;

 private:
  std::vector<const Operator*> by_name_;
  ByNode by_node_;
  std::unordered_set<const Operator*> users_;
};

}  // namespace darter
