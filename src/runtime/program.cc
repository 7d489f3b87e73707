#include "runtime/program.h"

#include <algorithm>

#include "base/check.h"
#include "format/context.h"
#include "runtime/delegation/delegated_partition.h"
#include "runtime/glue_operators.h"
#include "runtime/model_shared.h"
#include "runtime/quantization.h"
#include "runtime/row_updates.h"
#include "runtime/segments.h"

namespace darter {
namespace {

using Kind = ProgramTensor::Kind;

size_t SizeOf(const Subgraph& subgraph) {
  return 1 + subgraph.nodes.size() + subgraph.tensors.size();
}

// Shared decompositions can nest into exponentially many nodes. Past this size, composites are
// called instead.
size_t MaxInlinedSize(const Subgraph& into) { return 1024 + 64 * SizeOf(into); }

// Lists the tensors and nodes of a subgraph and of the composites in it.
class Flattener {
 public:
  Flattener(Program& program, const Model& model, const Resolver& resolver)
      : program_(program), model_(model), resolver_(resolver) {}

  Status Flatten() {
    const Subgraph& source = program_.source();
    std::vector<SlotId> slots(source.tensors.size(), kOmitted);
    AddTensors(program_.subgraph, slots);
    for (const int32_t input : source.inputs) {
      Kind& kind = program_.tensors[input].kind;
      if (kind == Kind::kUnused) kind = Kind::kInput;
    }
    if (program_.plan != nullptr) return FollowPlan(slots);
    for (model_node_ = 0; model_node_ < std::ssize(source.nodes); ++model_node_) {
      RETURN_IF_ERROR(AddNode(program_.subgraph, model_node_, slots));
    }
    return {};
  }

 private:
  const Subgraph& subgraph(int32_t index) const { return program_.graph->subgraphs[index]; }
  const TensorInfo& info(SlotId slot) const { return *program_.tensors[slot].info; }

  SlotId AddTensor(ProgramTensor tensor) {
    program_.tensors.push_back(tensor);
    return static_cast<SlotId>(program_.tensors.size() - 1);
  }

  // Gives a slot to each tensor of a subgraph that has none.
  void AddTensors(int32_t owner, std::vector<SlotId>& slots) {
    for (int32_t index = 0; index < std::ssize(slots); ++index) {
      if (slots[index] != kOmitted) continue;
      const TensorInfo& info = subgraph(owner).tensors[index];
      ProgramTensor tensor{.info = &info, .subgraph = owner, .index = index};
      if (info.is_variable) tensor.kind = Kind::kVariable;
      if (info.is_constant()) {
        tensor.kind = info.sparsity == nullptr ? Kind::kConstant : Kind::kFolded;
        tensor.constant_id = model_.shared().IdOfConstant(owner, index);
      }
      slots[index] = AddTensor(tensor);
    }
  }

  Status FollowPlan(std::span<const SlotId> slots) {
    for (const auto& [index, partition] : *program_.plan) {
      model_node_ = index;
      if (partition == nullptr) {
        RETURN_IF_ERROR(AddNode(program_.subgraph, index, slots));
        continue;
      }
      RETURN_IF_ERROR(Append({.op = &partition->op(),
                              .source = &partition->node(),
                              .subgraph = program_.subgraph,
                              .index = index,
                              .model_node = index,
                              .inputs = partition->partition().inputs,
                              .outputs = partition->partition().outputs,
                              .partition = partition.get()}));
    }
    return {};
  }

  Status AddNode(int32_t owner, int32_t index, std::span<const SlotId> slots) {
    const Node& source = resolver_.AsRun(subgraph(owner).nodes[index]);
    ProgramNode node{.op = resolver_.Find(subgraph(owner).nodes[index]),
                     .source = &source,
                     .subgraph = owner,
                     .index = index,
                     .model_node = model_node_};
    node.inputs.reserve(source.inputs.size());
    for (const int32_t input : source.inputs) {
      node.inputs.push_back(input == kOmitted ? kOmitted : slots[input]);
    }
    for (const int32_t output : source.outputs) node.outputs.push_back(slots[output]);
    return program_.plan == nullptr && CanInline(node) ? Inline(node) : Append(std::move(node));
  }

  Status Append(ProgramNode node) {
    const auto site = static_cast<int32_t>(program_.nodes.size());
    std::vector<ProgramNode> writes;
    for (SlotId& output : node.outputs) {
      if (ProgramTensor tensor = program_.tensors[output]; tensor.kind == Kind::kVariable) {
        const SlotId variable = std::exchange(output, AddTensor(tensor));
        writes.push_back(Glue(node, kWriteVariableTensor, {variable, output}, {}));
      }
      program_.tensors[output].kind = Kind::kComputed;
      program_.tensors[output].producer = site;
    }
    CarryBasicLstmStates(node, writes);
    const ProgramNode& added = program_.nodes.emplace_back(std::move(node));
    for (int i = 0; i < std::ssize(added.inputs); ++i) {
      if (!added.op->variable_inputs.contains(i) || added.inputs[i] == kOmitted) continue;
      if (program_.tensors[added.inputs[i]].kind != Kind::kVariable) {
        return program_.AtSite(site, Invalid("input {} must be a variable tensor", i));
      }
    }
    std::ranges::move(writes, std::back_inserter(program_.nodes));
    return {};
  }

  // LSTM's basic kernel takes its states as plain inputs. Those that are variables get the new
  // ones.
  void CarryBasicLstmStates(const ProgramNode& node, std::vector<ProgramNode>& writes) const {
    if (node.op->code != OpCode::kLstm || node.inputs.size() != 5 || node.outputs.size() != 4)
      return;
    for (const auto& [input, output] : {std::pair{1, 0}, std::pair{4, 1}}) {
      const SlotId state = node.inputs[input];
      if (state == kOmitted || program_.tensors[state].kind != Kind::kVariable) continue;
      writes.push_back(Glue(node, kWriteVariableTensor, {state, node.outputs[output]}, {}));
    }
  }

  static ProgramNode Glue(ProgramNode place, const Operator& op, std::vector<SlotId> inputs,
                          std::vector<SlotId> outputs) {
    place.op = &op;
    place.inputs = std::move(inputs);
    place.outputs = std::move(outputs);
    return place;
  }

  static int32_t Decomposition(const ProgramNode& node) {
    return node.source->options.as<StablehloCompositeOptions>().decomposition_subgraph;
  }

  // What is not inlined is left to the operator, which reports any mismatch.
  bool CanInline(const ProgramNode& node) const {
    if (node.op->code != OpCode::kStablehloComposite || resolver_.IsUsers(node.op)) return false;
    const Subgraph& body = subgraph(Decomposition(node));
    const auto fits = [&](SlotId outer, int32_t inner) {
      return outer != kOmitted && !info(outer).is_variable && !body.tensors[inner].is_variable &&
             info(outer).tensor.type == body.tensors[inner].tensor.type;
    };
    return inlined_size_ + SizeOf(body) <= MaxInlinedSize(program_.source()) &&
           std::ranges::equal(node.inputs, body.inputs, fits) &&
           std::ranges::equal(node.outputs, body.outputs, fits);
  }

  // Tensors on the two sides become one where they are quantized alike.
  Status Inline(const ProgramNode& call) {
    const int32_t owner = Decomposition(call);
    const Subgraph& body = subgraph(owner);
    inlined_size_ += SizeOf(body);
    std::vector<SlotId> slots(body.tensors.size(), kOmitted);
    const auto unify = [&](std::span<const SlotId> outer, std::span<const int32_t> inner) {
      for (size_t i = 0; i < inner.size(); ++i) {
        const TensorInfo& tensor = body.tensors[inner[i]];
        if (slots[inner[i]] == kOmitted && !tensor.is_constant() &&
            SameQuantization(tensor.tensor.quantization, info(outer[i]).tensor.quantization)) {
          slots[inner[i]] = outer[i];
        }
      }
    };
    const auto forward = [&](SlotId from, SlotId to) {
      return from == to ? Status() : Append(Glue(call, kForward, {from}, {to}));
    };
    unify(call.inputs, body.inputs);
    // An input that was not unified needs a slot of its own even if it is also an output.
    for (const int32_t input : body.inputs) {
      if (slots[input] != kOmitted) continue;
      slots[input] = AddTensor({.info = &body.tensors[input], .subgraph = owner, .index = input});
    }
    unify(call.outputs, body.outputs);
    AddTensors(owner, slots);
    for (size_t i = 0; i < body.inputs.size(); ++i) {
      RETURN_IF_ERROR(forward(call.inputs[i], slots[body.inputs[i]]));
    }
    for (int32_t index = 0; index < std::ssize(body.nodes); ++index) {
      RETURN_IF_ERROR(AddNode(owner, index, slots));
    }
    for (size_t i = 0; i < body.outputs.size(); ++i) {
      RETURN_IF_ERROR(forward(slots[body.outputs[i]], call.outputs[i]));
    }
    return {};
  }

  Program& program_;
  const Model& model_;
  const Resolver& resolver_;
  int32_t model_node_ = 0;
  size_t inlined_size_ = 0;
};

}  // namespace

Result<Program> Program::Create(const Model& model, const Resolver& resolver, int32_t subgraph,
                                std::span<const int32_t> kept, Reordering reordering,
                                std::shared_ptr<const Plan> plan) {
  Program program{.graph = &model.graph(), .subgraph = subgraph, .plan = std::move(plan)};
  program.tensors.reserve(program.source().tensors.size());
  program.nodes.reserve(program.source().nodes.size());
  RETURN_IF_ERROR(Flattener(program, model, resolver).Flatten());

  std::vector<SlotId>& results = program.results;
  results = program.source().outputs;
  std::ranges::copy_if(kept, std::back_inserter(results),
                       [&](SlotId slot) { return program.tensors[slot].kind != Kind::kUnused; });
  std::ranges::sort(results);
  results.erase(std::ranges::unique(results).begin(), results.end());

  FuseRowUpdates(program, resolver);
  CutIntoSegments(program, resolver, reordering);
  return program;
}

Status Program::AtSite(int32_t site, const Status& fault) const {
  if (fault.ok() || fault.code() == StatusCode::kCancelled) return fault;
  const ProgramNode& node = nodes[site];
  if (node.partition != nullptr) return node.partition->About(fault);
  if (node.subgraph == subgraph) return AtModelNode(node.index, fault);
  return AtModelNode(node.model_node,
                     AtSubgraph(node.subgraph, AtNode(node.index, *node.source, fault)));
}

int32_t Program::StateKey(int32_t site) const {
  return nodes[site].subgraph == subgraph ? nodes[site].index : -1 - site;
}

Status Program::AtModelNode(int32_t model_node, const Status& fault) const {
  return AtSubgraph(subgraph, AtNode(model_node, source().nodes[model_node], fault));
}

}  // namespace darter
