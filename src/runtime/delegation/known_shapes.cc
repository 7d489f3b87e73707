#include "runtime/delegation/known_shapes.h"

#include <algorithm>

#include "exec/node_context.h"
#include "graph/calls.h"
#include "runtime/engine.h"
#include "stage/stage.h"

namespace darter {
namespace {

// Enough for the arithmetic on shapes, and too little for weights.
constexpr size_t kMaxFoldedBytes = 1024;

MaybeShapes Select(const MaybeShapes& shapes, std::span<const int32_t> tensors) {
  MaybeShapes selected;
  for (const int32_t index : tensors) {
    selected.push_back(index == kOmitted ? std::optional(Shape()) : shapes[index]);
  }
  return selected;
}

bool AreKnown(const MaybeShapes& shapes) {
  return std::ranges::all_of(shapes, [](const auto& shape) { return shape.has_value(); });
}

}  // namespace

// One subgraph, whose tensors are the values of a stage that is prepared and never compiled.
class KnownShapes::Pass {
 public:
  Pass(KnownShapes& known, const Subgraph& subgraph, SubgraphShapes& shapes)
      : known_(known), subgraph_(subgraph), shapes_(shapes) {
    stage_.services = &known.engine_.services;
    for (const TensorInfo& info : subgraph.tensors) {
      const ValueId id = stage_.AddValue(info.tensor);
      if (!info.is_constant() || info.sparsity != nullptr) continue;
      stage_.tensor(id) = info.tensor;
      stage_.values[id].origin = Value::Origin::kConstant;
    }
  }

  void Add(const Node& node) {
    const Operator& op = *known_.engine_.resolver.Find(node);
    const MaybeShapes inputs = Select(shapes_.tensors, node.inputs);
    MaybeShapes outputs;
    bool is_static = true;
    if (!CalledSubgraphs(node).empty()) {
      outputs = OfCall(node, inputs);
    } else if (Resolver::IsMissing(&op) || op.traits.contains(OpTrait::kSizedInEval)) {
      outputs = AsDeclared(node);
      is_static = Resolver::IsMissing(&op);
    } else if (AreKnown(inputs)) {
      outputs = Prepare(node, op);
    }
    is_static &= outputs.size() == node.outputs.size() && !outputs.empty();
    outputs.resize(node.outputs.size());
    for (size_t i = 0; i < outputs.size(); ++i) shapes_.tensors[node.outputs[i]] = outputs[i];
    shapes_.is_static.push_back(is_static && AreKnown(inputs) && AreKnown(outputs));
  }

 private:
  MaybeShapes OfCall(const Node& node, const MaybeShapes& inputs) {
    const bool is_loop = node.code == OpCode::kWhile || node.code == OpCode::kStablehloWhile;
    const bool has_selector = node.code == OpCode::kIf || node.code == OpCode::kStablehloCase;
    if (!is_loop && !has_selector && node.code != OpCode::kStablehloComposite) {
      return AsDeclared(node);
    }
    const auto arguments = std::span(inputs).subspan(has_selector && !inputs.empty() ? 1 : 0);
    std::vector<MaybeShapes> results;
    for (const int32_t callee : CalledSubgraphs(node)) {
      results.push_back(known_.Call(callee, arguments));
    }
    if (is_loop) results.front() = inputs;  // In place of the condition's.
    MaybeShapes agreed = results.front();
    for (MaybeShapes& result : results) {
      result.resize(agreed.size());
      for (size_t i = 0; i < agreed.size(); ++i) {
        if (agreed[i] != result[i]) agreed[i].reset();
      }
    }
    return agreed;
  }

  MaybeShapes AsDeclared(const Node& node) const {
    for (const int32_t input : node.inputs) {
      if (input != kOmitted && shapes_.tensors[input] != subgraph_.tensors[input].tensor.shape) {
        return {};
      }
    }
    MaybeShapes outputs;
    for (const int32_t output : node.outputs) {
      const TensorInfo& info = subgraph_.tensors[output];
      const bool may_change = std::ranges::count(info.shape_signature, -1) > 0;
      outputs.push_back(may_change ? std::nullopt : std::optional(info.tensor.shape));
    }
    return outputs;
  }

  MaybeShapes Prepare(const Node& model_node, const Operator& op) {
    const Node& source = known_.engine_.resolver.AsRun(model_node);
    bool foldable = !HasSideEffects(op);
    for (int i = 0; i < std::ssize(source.inputs); ++i) {
      if (source.inputs[i] == kOmitted) continue;
      Value& value = stage_.values[source.inputs[i]];
      if (value.is_constant()) continue;
      const Result<size_t> bytes = ByteSize(value.tensor.type, *shapes_.tensors[source.inputs[i]]);
      if (op.value_inputs.contains(i) || !bytes.ok()) return {};
      value.tensor.shape = *shapes_.tensors[source.inputs[i]];
      value.tensor.bytes = *bytes;
      foldable &= op.shape_inputs.contains(i);
    }
    StageNode node{.op = &op,
                   .inputs = {source.inputs.begin(), source.inputs.end()},
                   .outputs = {source.outputs.begin(), source.outputs.end()},
                   .intermediates = {source.intermediates.begin(), source.intermediates.end()},
                   .options = source.options,
                   .custom_options = source.custom_options};
    if (!stage_.Prepare(node).ok()) return {};
    MaybeShapes outputs;
    for (const ValueId output : node.outputs) {
      const Tensor& tensor = stage_.tensor(output);
      outputs.push_back(tensor.bytes == kUnsized ? std::nullopt : std::optional(tensor.shape));
      foldable &= tensor.bytes <= kMaxFoldedBytes && !subgraph_.tensors[output].is_variable;
    }
    return !foldable || stage_.Fold(node).ok() ? outputs : MaybeShapes();
  }

  KnownShapes& known_;
  const Subgraph& subgraph_;
  SubgraphShapes& shapes_;
  Stage stage_;
};

KnownShapes::KnownShapes(Engine& engine) : engine_(engine), graph_(engine.model.graph()) {}

MaybeShapes KnownShapes::Declared(int32_t subgraph) const {
  MaybeShapes shapes;
  for (const TensorInfo& info : graph_.subgraphs[subgraph].tensors) {
    shapes.emplace_back(info.tensor.shape);
  }
  return shapes;
}

const SubgraphShapes& KnownShapes::Of(int32_t subgraph) {
  return subgraphs_.contains(subgraph) ? subgraphs_[subgraph] : Infer(subgraph, Declared(subgraph));
}

const SubgraphShapes& KnownShapes::Infer(int32_t subgraph, MaybeShapes tensors) {
  SubgraphShapes& shapes = subgraphs_[subgraph] = {std::move(tensors), {}};
  Pass pass(*this, graph_.subgraphs[subgraph], shapes);
  for (const Node& node : graph_.subgraphs[subgraph].nodes) pass.Add(node);
  return shapes;
}

MaybeShapes KnownShapes::Call(int32_t subgraph, std::span<const std::optional<Shape>> arguments) {
  const Subgraph& callee = graph_.subgraphs[subgraph];
  if (arguments.size() != callee.inputs.size()) return {};
  if (!subgraphs_.contains(subgraph)) {
    MaybeShapes tensors = Declared(subgraph);
    for (size_t i = 0; i < arguments.size(); ++i) tensors[callee.inputs[i]] = arguments[i];
    Infer(subgraph, std::move(tensors));
  }
  const MaybeShapes& tensors = subgraphs_[subgraph].tensors;
  if (!std::ranges::equal(Select(tensors, callee.inputs), arguments)) return {};
  return Select(tensors, callee.outputs);
}

}  // namespace darter
