#include "runtime/resolver.h"

#include <algorithm>
#include <set>
#include <string>

#include "base/check.h"
#include "ops/table.h"

namespace darter {
namespace {

std::string NameOf(const Node& node) {
  if (node.code == OpCode::kCustom) return std::string(node.custom_name) + " (custom)";
  if (!Name(node.code).empty()) return std::string(Name(node.code));
  return "builtin code " + std::to_string(static_cast<int32_t>(node.code));
}

}  // namespace

const Operator* Resolver::Find(const Node& node) const {
  for (const Operator* op : user_operators_) {
    if (op->code == node.code &&
        (op->code != OpCode::kCustom || op->custom_name == node.custom_name)) {
      return op;
    }
  }
  return ops::FindOperator(node.code, node.custom_name);
}

bool Resolver::IsUsers(const Operator* op) const {
  return std::ranges::find(user_operators_, op) != user_operators_.end();
}

Status Resolver::Check(const Graph& graph) const {
  for (const Operator* op : user_operators_) {
    REQUIRE(op && op->prepare && op->eval, "a registered operator needs a prepare and an eval");
  }
  std::set<std::string> missing;
  for (const Subgraph& subgraph : graph.subgraphs) {
    for (const Node& node : subgraph.nodes) {
      if (Find(node) == nullptr) missing.insert(NameOf(node));
    }
  }
  if (missing.empty()) return {};
  std::string list;
  for (const std::string& name : missing) list += (list.empty() ? "" : ", ") + name;
  return Unsupported("the model uses unsupported operators: {}", list);
}

}  // namespace darter
