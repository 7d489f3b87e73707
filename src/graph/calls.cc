#include "graph/calls.h"

namespace darter {

std::vector<int32_t> CalledSubgraphs(const Node& node) {
  const Options& options = node.options;
  switch (node.code) {
    case OpCode::kIf:
      return {options.as<IfOptions>().then_subgraph, options.as<IfOptions>().else_subgraph};
    case OpCode::kWhile:
      return {options.as<WhileOptions>().cond_subgraph, options.as<WhileOptions>().body_subgraph};
    case OpCode::kStablehloWhile:
      return {options.as<StablehloWhileOptions>().cond_subgraph,
              options.as<StablehloWhileOptions>().body_subgraph};
    case OpCode::kCallOnce:
      return {options.as<CallOnceOptions>().init_subgraph};
    case OpCode::kStablehloComposite:
      return {options.as<StablehloCompositeOptions>().decomposition_subgraph};
    case OpCode::kStablehloScatter:
      return {options.as<StablehloScatterOptions>().update_subgraph};
    case OpCode::kStablehloReduceWindow:
      return {options.as<StablehloReduceWindowOptions>().body_subgraph};
    case OpCode::kStablehloCase: {
      const std::span<const int32_t> branches = options.as<StablehloCaseOptions>().branch_subgraphs;
      return {branches.begin(), branches.end()};
    }
    default:
      return {};
  }
}

}  // namespace darter
