#include "runtime/resolver.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <set>
#include <string>

#include "base/check.h"
#include "graph/calls.h"
#include "ops/table.h"

namespace darter {
namespace {

Status Refuse(OpContext& /*node*/) { return Unsupported("the operator is not supported"); }

constexpr Operator kMissing = {
    .inputs = {0, Arity::kAny}, .outputs = {0, Arity::kAny}, .prepare = Refuse, .eval = Refuse};

std::string NameOf(const Node& node) {
  if (node.code == OpCode::kCustom) return std::string(node.custom_name) + " (custom)";
  if (!Name(node.code).empty()) return std::string(Name(node.code));
  return "builtin code " + std::to_string(static_cast<int32_t>(node.code));
}

bool Runs(const Resolver& resolver, const Graph& graph, int32_t subgraph,
          std::span<std::optional<bool>> known) {
  if (!known[subgraph]) {
    known[subgraph] = std::ranges::all_of(graph.subgraphs[subgraph].nodes, [&](const Node& node) {
      return resolver.Find(node) != &kMissing &&
             std::ranges::all_of(CalledSubgraphs(node), [&](int32_t callee) {
               return Runs(resolver, graph, callee, known);
             });
    });
  }
  return *known[subgraph];
}

}  // namespace

Result<Resolver> Resolver::Create(std::vector<const Operator*> by_name, ByNode by_node) {
  Resolver resolver;
  resolver.users_.insert(by_name.begin(), by_name.end());
  for (const auto& [node, op] : by_node) resolver.users_.insert(op);
  for (const Operator* op : resolver.users_) {
    REQUIRE(op && op->prepare && op->eval, "a registered operator needs a prepare and an eval");
  }
  resolver.by_name_ = std::move(by_name);
  resolver.by_node_ = std::move(by_node);
  return resolver;
}

const Operator* Resolver::Find(const Node& node) const {
  if (const auto found = by_node_.find(&node); found != by_node_.end()) return found->second;
  for (const Operator* op : by_name_) {
    if (op->code == node.code &&
        (op->code != OpCode::kCustom || op->custom_name == node.custom_name)) {
      return op;
    }
  }
  const Operator* builtin = ops::FindOperator(node.code, node.custom_name);
  return builtin != nullptr ? builtin : &kMissing;
}

Status Resolver::Check(const Graph& graph, std::vector<int32_t> roots) const {
  std::set<std::string> missing;
  std::set<int32_t> visited;
  while (!roots.empty()) {
    const int32_t index = roots.back();
    roots.pop_back();
    if (!visited.insert(index).second) continue;
    for (const Node& node : graph.subgraphs[index].nodes) {
      if (Find(node) == &kMissing) missing.insert(NameOf(node));
      std::ranges::copy(CalledSubgraphs(node), std::back_inserter(roots));
    }
  }
  if (missing.empty()) return {};
  std::string list;
  for (const std::string& name : missing) list += (list.empty() ? "" : ", ") + name;
  return Unsupported("the model uses unsupported operators: {}", list);
}

Status Resolver::CheckAnyRuns(const Graph& graph) const {
  std::vector<int32_t> entries = {0};
  for (const Signature& signature : graph.signatures) entries.push_back(signature.subgraph);
  std::vector<std::optional<bool>> known(graph.subgraphs.size());
  if (std::ranges::any_of(entries,
                          [&](int32_t entry) { return Runs(*this, graph, entry, known); })) {
    return {};
  }
  return Check(graph, std::move(entries));
}

}  // namespace darter
