#include "cli/embed/operator_list.h"

#include <fmt/format.h>

#include <algorithm>

#include "ops/operators.h"
#include "ops/table.h"

namespace darter::cli {
namespace {

// In the order of AllOperators.
constexpr std::string_view kSymbols[] = {
#define DARTER_OPERATOR(name) #name,
#include "ops/operators.inc"
#undef DARTER_OPERATOR
};

constexpr const Operator* kDesktopOnly[] = {
#define DARTER_OPERATOR(name) &ops::name,
#include "micro/desktop_only.inc"
#undef DARTER_OPERATOR
};

std::string NameOf(const Node& node) {
  const std::string name(node.name());
  return name.empty() ? fmt::format("builtin {}", static_cast<int32_t>(node.code)) : name;
}

}  // namespace

OperatorList ListOperators(const Graph& graph) {
  const std::span<const Operator* const> all = ops::AllOperators();
  std::set<size_t> used;
  OperatorList list;
  for (const Subgraph& subgraph : graph.subgraphs) {
    for (const Node& node : subgraph.nodes) {
      const auto found = std::ranges::find(all, ops::FindOperator(node.code, node.custom_name));
      if (found != all.end()) used.insert(found - all.begin());
      if (found == all.end() || std::ranges::count(kDesktopOnly, *found) != 0) {
        list.missing.insert(NameOf(node));
      }
    }
  }
  for (const size_t index : used) {
    list.operators.push_back(all[index]);
    list.symbols.push_back(kSymbols[index]);
  }
  return list;
}

}  // namespace darter::cli
