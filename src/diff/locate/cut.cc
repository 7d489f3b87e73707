#include "diff/locate/cut.h"

#include <algorithm>
#include <string>
#include <utility>

#include "format/graph_storage.h"
#include "graph/calls.h"
#include "ops/table.h"

namespace darter::diff {
namespace {

// Copies nodes, and the tensors that they use, into the main subgraph of a cut.
class Copier {
 public:
  Copier(const Graph& whole, int32_t subgraph, const Trace& known)
      : whole_(whole), source_(whole.subgraphs[subgraph]), known_(known) {
    cut_.graph.owners = whole.owners;
  }

  int32_t Own(int32_t tensor) {
    if (tensor == kOmitted) return kOmitted;
    if (!own_.contains(tensor)) own_.emplace(tensor, Copy(tensor));
    return own_[tensor];
  }

  int32_t Input(int32_t tensor) {
    if (!fed_.contains(tensor)) {
      main_.inputs.push_back(fed_.emplace(tensor, Copy(tensor)).first->second);
      cut_.inputs.push_back(tensor);
    }
    return fed_[tensor];
  }

  void Output(int32_t tensor) {
    main_.outputs.push_back(Own(tensor));
    cut_.outputs.push_back(tensor);
  }

  void Add(Node node, std::vector<int32_t> inputs) {
    node.inputs = Keep(cut_.graph, std::move(inputs));
    for (std::span<const int32_t>* list : {&node.outputs, &node.intermediates}) {
      std::vector<int32_t> own;
      for (const int32_t tensor : *list) own.push_back(Own(tensor));
      *list = Keep(cut_.graph, std::move(own));
    }
    main_.nodes.push_back(node);
  }

  Cut Finish() && {
    cut_.graph.signatures = {
        {"serving_default", 0, Ports("input_", main_.inputs), Ports("output_", main_.outputs)}};
    cut_.graph.subgraphs = {main_};
    AddCallees(main_);
    return std::move(cut_);
  }

 private:
  int32_t Copy(int32_t tensor) {
    TensorInfo info = source_.tensors[tensor];
    info.block_scales = Own(info.block_scales);
    info.block_zero_points = Own(info.block_zero_points);
    // Other runtimes trust the declared shapes.
    if (const auto value = known_.find(tensor);
        value != known_.end() && value->second.shape != info.tensor.shape) {
      info.tensor.shape = info.shape_signature = value->second.shape;
    }
    main_.tensors.push_back(info);
    return static_cast<int32_t>(main_.tensors.size()) - 1;
  }

  std::vector<Signature::Port> Ports(const char* prefix, std::span<const int32_t> tensors) {
    std::vector<Signature::Port> ports;
    for (const int32_t tensor : tensors) {
      ports.push_back({Keep(cut_.graph, prefix + std::to_string(ports.size())), tensor});
    }
    std::ranges::sort(ports, {}, &Signature::Port::name);
    return ports;
  }

  // Subgraphs keep their indices, and those that nothing calls are left empty.
  void AddCallees(const Subgraph& caller) {
    std::vector<Subgraph>& subgraphs = cut_.graph.subgraphs;
    for (const Node& node : caller.nodes) {
      for (const int32_t callee : CalledSubgraphs(node)) {
        if (callee >= std::ssize(subgraphs)) subgraphs.resize(callee + 1);
        if (!subgraphs[callee].tensors.empty()) continue;
        subgraphs[callee] = whole_.subgraphs[callee];
        AddCallees(whole_.subgraphs[callee]);
      }
    }
  }

  const Graph& whole_;
  const Subgraph& source_;
  const Trace& known_;
  Cut cut_{};
  Subgraph main_{.name = "main"};
  std::map<int32_t, int32_t> own_;
  std::map<int32_t, int32_t> fed_;
};

}  // namespace

std::vector<Arrays> Cut::InputsFrom(std::span<const Trace> traces) const {
  std::vector<Arrays> runs;
  for (const Trace& trace : traces) {
    Arrays& run = runs.emplace_back();
    for (const int32_t tensor : inputs) run.push_back(trace.at(tensor));
  }
  return runs;
}

Cutter::Cutter(const Graph& graph, int32_t subgraph)
    : graph_(graph), index_(subgraph), roles_(graph.subgraphs[subgraph].tensors.size()) {
  const Subgraph& source = graph.subgraphs[subgraph];
  for (size_t i = 0; i < roles_.size(); ++i) roles_[i].constant = source.tensors[i].is_constant();
  for (const int32_t tensor : source.outputs) ++roles_[tensor].readers;
  for (int32_t index = 0; index < std::ssize(source.nodes); ++index) {
    const Node& node = source.nodes[index];
    const Operator* const op = ops::FindOperator(node.code, node.custom_name);
    bool constant = op != nullptr && !op->traits.contains(OpTrait::kSideEffects) &&
                    CalledSubgraphs(node).empty();
    for (int i = 0; i < std::ssize(node.inputs); ++i) {
      if (node.inputs[i] == kOmitted) continue;
      Role& role = roles_[node.inputs[i]];
      ++role.readers;
      role.shapes = role.shapes || (op != nullptr && op->value_inputs.contains(i));
      constant = constant && role.constant;
    }
    for (const int32_t tensor : node.outputs) {
      roles_[tensor].producer = index;
      roles_[tensor].constant = constant;
    }
  }
  MarkShapeArithmetic();
}

// What computes a shape from other shapes stays connected, so that a runtime can still fold it.
void Cutter::MarkShapeArithmetic() {
  const std::vector<Node>& nodes = subgraph().nodes;
  const auto values_read = [](const Node& node) {
    const Operator* const op = ops::FindOperator(node.code, node.custom_name);
    std::vector<int32_t> tensors;
    for (int i = 0; i < std::ssize(node.inputs); ++i) {
      if (node.inputs[i] != kOmitted && (op == nullptr || !op->shape_inputs.contains(i))) {
        tensors.push_back(node.inputs[i]);
      }
    }
    return tensors;
  };
  std::vector<bool> foldable(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    foldable[i] = std::ranges::all_of(values_read(nodes[i]), [&](int32_t tensor) {
      const Role& role = roles_[tensor];
      return role.constant || (role.producer >= 0 && foldable[role.producer]);
    });
  }
  for (size_t i = nodes.size(); i-- > 0;) {
    if (!foldable[i] || std::ranges::none_of(nodes[i].outputs,
                                             [&](int32_t tensor) { return GivesShape(tensor); })) {
      continue;
    }
    for (const int32_t tensor : values_read(nodes[i])) roles_[tensor].shapes = true;
  }
}

std::vector<int32_t> Cutter::Nodes(bool constant) const {
  std::vector<int32_t> nodes;
  for (int32_t index = 0; index < std::ssize(subgraph().nodes); ++index) {
    const std::span<const int32_t> outputs = subgraph().nodes[index].outputs;
    if ((!outputs.empty() && roles_[outputs[0]].constant) == constant) nodes.push_back(index);
  }
  return nodes;
}

bool Cutter::IsFed(int32_t tensor, bool connected, const Trace& known) const {
  const Role& role = roles_[tensor];
  if (role.constant || subgraph().tensors[tensor].is_variable) return false;
  return role.producer < 0 || (!connected && !role.shapes && known.contains(tensor));
}

bool Cutter::IsShown(int32_t tensor, Wiring wiring, int readers_inside) const {
  const TensorInfo& info = subgraph().tensors[tensor];
  if (!HasValues(info.tensor.type) || info.is_variable) return false;
  if (wiring == Wiring::kFused && readers_inside > 0) {
    return std::ranges::count(subgraph().outputs, tensor) > 0;
  }
  return roles_[tensor].readers > (wiring == Wiring::kOpen ? readers_inside : 0);
}

std::vector<bool> Cutter::WithSources(const std::vector<bool>& chosen, Wiring wiring,
                                      const Trace& known) const {
  const std::vector<Node>& nodes = subgraph().nodes;
  const auto is_resource = [&](int32_t tensor) {
    return tensor != kOmitted && subgraph().tensors[tensor].tensor.type == DType::kResource;
  };
  std::vector<bool> needed = chosen;
  bool uses_resources = false;
  for (size_t i = 0; i < nodes.size(); ++i) {
    uses_resources =
        uses_resources || (chosen[i] && (std::ranges::any_of(nodes[i].inputs, is_resource) ||
                                         !CalledSubgraphs(nodes[i]).empty()));
  }
  for (size_t i = nodes.size(); i-- > 0;) {
    // What fills a resource has no outputs.
    if (uses_resources && nodes[i].outputs.empty()) needed[i] = true;
    if (!needed[i]) continue;
    for (const int32_t tensor : nodes[i].inputs) {
      const int32_t producer = tensor == kOmitted ? -1 : roles_[tensor].producer;
      if (producer >= 0 && !IsFed(tensor, wiring != Wiring::kIsolated && chosen[producer], known)) {
        needed[producer] = true;
      }
    }
  }
  return needed;
}

Cut Cutter::Take(std::span<const int32_t> nodes, Wiring wiring, const Trace& known) const {
  const Subgraph& source = subgraph();
  std::vector<bool> chosen(source.nodes.size());
  for (const int32_t node : nodes) chosen[node] = true;
  const std::vector<bool> needed = WithSources(chosen, wiring, known);

  Copier copier(graph_, index_, known);
  std::vector<int> read_inside(roles_.size());
  for (size_t i = 0; i < source.nodes.size(); ++i) {
    if (!needed[i]) continue;
    std::vector<int32_t> inputs(source.nodes[i].inputs.begin(), source.nodes[i].inputs.end());
    for (int32_t& tensor : inputs) {
      if (tensor == kOmitted) continue;
      const int32_t producer = roles_[tensor].producer;
      const bool connected = wiring != Wiring::kIsolated && producer >= 0 && chosen[producer];
      read_inside[tensor] += chosen[i] ? 1 : 0;
      tensor = IsFed(tensor, connected, known) ? copier.Input(tensor) : copier.Own(tensor);
    }
    copier.Add(source.nodes[i], std::move(inputs));
  }
  for (const int32_t node : nodes) {
    for (const int32_t tensor : source.nodes[node].outputs) {
      if (IsShown(tensor, wiring, read_inside[tensor])) copier.Output(tensor);
    }
  }
  return std::move(copier).Finish();
}

}  // namespace darter::diff
