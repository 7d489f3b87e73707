#include "diff/locate/match.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "diff/values.h"

namespace darter::diff {
namespace {

bool Alike(const Subgraph& subgraph, const Node& node, const Subgraph& other, const Node& twin) {
  return node.code == twin.code && node.custom_name == twin.custom_name &&
         std::ranges::equal(node.outputs, twin.outputs, [&](int32_t a, int32_t b) {
           return subgraph.tensors[a].tensor.shape == other.tensors[b].tensor.shape;
         });
}

bool OnlyConverts(const Node& node) {
  return (node.code == OpCode::kQuantize || node.code == OpCode::kDequantize) &&
         node.inputs.size() == 1 && node.outputs.size() == 1;
}

// The result of the same conversion of `operand` in `other`. Without one it is the operand itself,
// which has the same real values.
int32_t TwinOfConversion(const Subgraph& subgraph, const Node& node, const Subgraph& other,
                         int32_t operand) {
  const Tensor& result = subgraph.tensors[node.outputs[0]].tensor;
  int32_t found = operand;
  for (const Node& twin : other.nodes) {
    if (twin.code != node.code || !OnlyConverts(twin) || twin.inputs[0] != operand) continue;
    const Tensor& converted = other.tensors[twin.outputs[0]].tensor;
    if (SameEncoding(result, converted)) return twin.outputs[0];
    if (result.type == converted.type) found = twin.outputs[0];
  }
  return found;
}

}  // namespace

std::vector<size_t> MatchPorts(std::span<const Port> ports, std::span<const Port> others) {
  std::vector<size_t> positions;
  for (const Port& port : ports) {
    positions.push_back(std::ranges::find(others, port.name, &Port::name) - others.begin());
  }
  const std::set<size_t> distinct(positions.begin(), positions.end());
  if (distinct.size() < ports.size() || distinct.contains(others.size())) {
    std::iota(positions.begin(), positions.end(), 0);
  }
  return positions;
}

std::map<int32_t, int32_t> MatchResults(const Subgraph& subgraph, const Subgraph& other,
                                        std::map<int32_t, int32_t> matches) {
  // How far past the last pair an unnamed node's twin is looked for.
  constexpr size_t kLookAhead = 16;
  std::vector<const Node*> twins;
  std::multimap<std::string_view, size_t> named;
  for (const Node& node : other.nodes) {
    if (node.outputs.empty() || OnlyConverts(node)) continue;
    named.emplace(other.tensors[node.outputs[0]].name, twins.size());
    twins.push_back(&node);
  }
  std::vector<bool> taken(twins.size());
  size_t next = 0;
  for (const Node& node : subgraph.nodes) {
    if (node.outputs.empty()) continue;
    if (OnlyConverts(node)) {
      if (matches.contains(node.inputs[0])) {
        matches[node.outputs[0]] = TwinOfConversion(subgraph, node, other, matches[node.inputs[0]]);
      }
      continue;
    }
    const auto fits = [&](size_t at) {
      return !taken[at] && Alike(subgraph, node, other, *twins[at]);
    };
    const std::string_view name = subgraph.tensors[node.outputs[0]].name;
    size_t found = named.count(name) == 1 ? named.find(name)->second : twins.size();
    if (found == twins.size() || !fits(found)) {
      const size_t end = std::min(next + kLookAhead, twins.size());
      for (found = next; found < end && !fits(found);) ++found;
      if (found >= end) continue;
    }
    taken[found] = true;
    next = found + 1;
    for (size_t i = 0; i < node.outputs.size(); ++i)
      matches[node.outputs[i]] = twins[found]->outputs[i];
  }
  return matches;
}

}  // namespace darter::diff
