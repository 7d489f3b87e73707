#include "cpu/layers/pointwise/unary_function.h"

#include <algorithm>

#include "cpu/layers/pointwise/operators.h"

namespace darter::cpu {

std::vector<UnaryFunction> UnaryFunctionsOf(const Lowering& lowering, const StageNode& last) {
  constexpr size_t kMostNodes = 16;
  const int64_t elements = lowering.tensor(last.outputs[0]).elements();
  std::vector<UnaryFunction> functions;
  std::vector<const StageNode*> nodes;
  std::vector<ValueId> open;  // Read by `nodes`, and computed by none of them.
  // Taking the latest producer first, no value is closed before all its readers are known.
  for (const StageNode* node = &last;
       node != nullptr && nodes.size() < kMostNodes && IsElementwise(lowering.stage(), *node);) {
    nodes.push_back(node);
    std::erase(open, node->outputs[0]);
    for (const ValueId id : node->inputs) {
      const int64_t count = lowering.tensor(id).elements();
      if (lowering.Constant(id) != nullptr) {
        if (count != 1) return functions;
      } else if (count != elements) {
        return functions;
      } else if (std::ranges::find(open, id) == open.end()) {
        open.push_back(id);
      }
    }
    if (open.size() == 1) functions.push_back({open[0], nodes});
    node = nullptr;
    for (const ValueId id : open) node = std::max(node, lowering.Producer(id), std::less());
  }
  return functions;
}

}  // namespace darter::cpu
