#include "cli/embed/operator_list.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <string>

#include "base/check.h"
#include "ops/table.h"

namespace darter::cli {
namespace {

// In the order of AllOperators.
constexpr std::string_view kSymbols[] = {
#define DARTER_OPERATOR(name) #name,
#include "ops/operators.inc"
#undef DARTER_OPERATOR
};

// How the symbols begin whose files micro/sources.txt leaves out.
constexpr std::string_view kDesktopOnly[] = {"kHashtable",
                                             "kLshProjection",
                                             "kMultinomial",
                                             "kRandom",
                                             "kReduceWindow",
                                             "kSkipGram",
                                             "kTensorList",
                                             "kUnique",
                                             "kStablehloGather",
                                             "kStablehloScatter",
                                             "kStablehloReduceWindow",
                                             "kVariant",
                                             "kWhere"};

bool IsDesktopOnly(std::string_view symbol) {
  return symbol != "kHashtableLookup" &&
         std::ranges::any_of(kDesktopOnly,
                             [&](std::string_view start) { return symbol.starts_with(start); });
}

std::string NameOf(const Node& node) {
  const std::string name(node.code == OpCode::kCustom ? node.custom_name : Name(node.code));
  return name.empty() ? fmt::format("builtin {}", static_cast<int32_t>(node.code)) : name;
}

}  // namespace

Result<OperatorList> ListOperators(const Graph& graph) {
  const std::span<const Operator* const> all = ops::AllOperators();
  std::set<size_t> used;
  std::set<std::string> missing;
  for (const Subgraph& subgraph : graph.subgraphs) {
    for (const Node& node : subgraph.nodes) {
      const auto found = std::ranges::find(all, ops::FindOperator(node.code, node.custom_name));
      if (found == all.end() || IsDesktopOnly(kSymbols[found - all.begin()])) {
        missing.insert(NameOf(node));
      } else {
        used.insert(found - all.begin());
      }
    }
  }
  if (!missing.empty()) {
    return Unsupported("microcontrollers lack {}", fmt::format("{}", fmt::join(missing, ", ")));
  }
  OperatorList list;
  for (const size_t index : used) {
    list.operators.push_back(all[index]);
    list.symbols.push_back(kSymbols[index]);
  }
  return list;
}

}  // namespace darter::cli
