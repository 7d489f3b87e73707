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

  // Null when there is none.
  const Operator* Find(const Node& node) const;
  bool IsUsers(const Operator* op) const;

  // Names all the operators of `graph` that cannot be found.
  Status Check(const Graph& graph) const;

 private:
  std::vector<const Operator*> user_operators_;
};

}  // namespace darter
