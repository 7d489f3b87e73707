#include "flex/native.h"

#include <optional>
#include <vector>

#include "flex/operators.h"
#include "graph/operand_types.h"

namespace darter::flex {
namespace {

std::optional<NativeNode> Translate(const Subgraph& subgraph, const Node& node, bool uses_list) {
  const Result<NodeDef> def = NodeDef::Of(node);
  if (!def.ok()) return std::nullopt;
  if (uses_list) return AsListOperator(node, *def);
  const std::optional<NativeNode> curve = AsCurve(node, *def);
  return curve ? curve : AsBuiltin(subgraph, node, *def);
}

}  // namespace

NativeNodes::NativeNodes(const Graph& graph) {
  // TensorFlow's lists are not ours, so either all that use a list are native or none is.
  std::vector<const Node*> list_users;
  bool lists_are_native = true;
  for (const Subgraph& subgraph : graph.subgraphs) {
    for (const Node& node : subgraph.nodes) {
      if (!IsFlex(node)) continue;
      const bool uses_list =
          !AllOperands(subgraph, node, [](const Tensor& t) { return t.type != DType::kVariant; });
      const std::optional<NativeNode> native = Translate(subgraph, node, uses_list);
      const bool is_native = native && TakesTypes(*native->op, subgraph, native->node);
      if (is_native) nodes_.emplace(&node, *native);
      if (!uses_list) continue;
      list_users.push_back(&node);
      lists_are_native &= is_native;
    }
  }
  if (lists_are_native) return;
  for (const Node* node : list_users) nodes_.erase(node);
}

}  // namespace darter::flex
