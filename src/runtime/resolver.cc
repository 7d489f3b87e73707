#include "runtime/resolver.h"

#include <utility>

#include "base/check.h"
#include "ops/table.h"

namespace darter {
namespace {

Status Refuse(OpContext& /*node*/) { return Unsupported("the operator is not supported"); }

constexpr Operator kMissing = {
    .inputs = {0, Arity::kAny}, .outputs = {0, Arity::kAny}, .prepare = Refuse, .eval = Refuse};

}  // namespace

Result<Resolver> Resolver::Create(std::vector<const Operator*> by_name, ByNode by_node,
                                  flex::NativeNodes native) {
  Resolver resolver;
  resolver.users_.insert(by_name.begin(), by_name.end());
  for (const auto& [node, op] : by_node) resolver.users_.insert(op);
  for (const Operator* op : resolver.users_) {
    REQUIRE(op && op->prepare && op->eval, "a registered operator needs a prepare and an eval");
  }
  resolver.by_name_ = std::move(by_name);
  resolver.by_node_ = std::move(by_node);
  resolver.native_ = std::move(native);
  return resolver;
}

const Operator* Resolver::FindUsers(const Node& node) const {
  if (const auto found = by_node_.find(&node); found != by_node_.end()) return found->second;
  for (const Operator* op : by_name_) {
    if (op->code == node.code &&
        (op->code != OpCode::kCustom || op->custom_name == node.custom_name)) {
      return op;
    }
  }
  return nullptr;
}

const Operator* Resolver::Find(const Node& node) const {
  if (const Operator* op = FindUsers(node)) return op;
  if (const flex::NativeNode* native = native_.Find(node)) return native->op;
  const Operator* builtin = ops::FindOperator(node.code, node.custom_name);
  return builtin != nullptr ? builtin : &kMissing;
}

const Node& Resolver::AsRun(const Node& node) const {
  const flex::NativeNode* native = native_.Find(node);
  return native != nullptr && FindUsers(node) == nullptr ? native->node : node;
}

bool Resolver::IsMissing(const Operator* op) { return op == &kMissing; }

}  // namespace darter
