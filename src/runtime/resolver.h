#pragma once

#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "darter/graph.h"
#include "darter/operator.h"
#include "flex/native.h"

namespace darter {

// Finds the operator of a node among the user's, the native forms of Flex nodes, and the table.
class Resolver {
 public:
  using ByNode = std::unordered_map<const Node*, const Operator*>;

  static Result<Resolver> Create(std::vector<const Operator*> by_name, ByNode by_node,
                                 flex::NativeNodes native);

  // Where there is none, one that cannot be prepared.
  const Operator* Find(const Node& node) const;
  // The node with the operands and options that its operator takes.
  const Node& AsRun(const Node& node) const;
  const Node& AsRun(const Node&& node) const = delete;

  bool IsUsers(const Operator* op) const { return users_.contains(op); }
  static bool IsMissing(const Operator* op);

 private:
  const Operator* FindUsers(const Node& node) const;

  std::vector<const Operator*> by_name_;
  ByNode by_node_;
  std::unordered_set<const Operator*> users_;
  flex::NativeNodes native_;
};

}  // namespace darter
