#include "cpu/passes/rewriter.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/check.h"
#include "ops/elementwise/numbers.h"
#include "ops/table.h"

namespace darter::cpu {

Status Rewriter::Apply(Stage& stage, std::initializer_list<OpCode> codes, Rule rule) {
  const auto is_offered = [&](const StageNode& node) {
    return std::ranges::count(codes, node.op->code) > 0 && IsBuiltIn(node);
  };
  if (std::ranges::none_of(stage.nodes, is_offered)) return {};
  Rewriter rewriter(stage);
  std::vector<std::pair<size_t, std::vector<StageNode>>> replacements;
  for (const StageNode& node : stage.nodes) {
    if (is_offered(node)) RETURN_IF_ERROR(rule(rewriter, node));
    if (!rewriter.added_.empty()) {
      replacements.emplace_back(rewriter.current_, std::exchange(rewriter.added_, {}));
    }
    ++rewriter.current_;
  }
  if (replacements.empty()) return {};

  std::vector<StageNode> nodes;
  auto next = replacements.begin();
  for (size_t i = 0; i < stage.nodes.size(); ++i) {
    if (next != replacements.end() && next->first == i) {
      std::ranges::move((next++)->second, std::back_inserter(nodes));
    } else {
      nodes.push_back(std::move(stage.nodes[i]));
    }
  }
  stage.nodes = std::move(nodes);
  return {};
}

bool Rewriter::KeepsValues(const StageNode& mover) const {
  const Quantization& from = tensor(mover.inputs[0]).quantization;
  const Quantization& to = tensor(mover.outputs[0]).quantization;
  return !from.per_channel() && !to.per_channel() && from.scale() == to.scale() &&
         from.zero_point() == to.zero_point() &&
         ops::IsQuantized(tensor(mover.inputs[0])) == ops::IsQuantized(tensor(mover.outputs[0]));
}

Result<ValueId> Rewriter::Add(StageNode node, ValueId output) {
  const bool folds = output == kOmitted && std::ranges::all_of(node.inputs, [&](ValueId id) {
                       return id == kOmitted || IsConstant(id);
                     });
  if (output == kOmitted) output = stage_.AddValue(tensor(node.outputs[0]));
  node.outputs = {output};
  RETURN_IF_ERROR(stage_.Prepare(node));
  if (folds) {
    RETURN_IF_ERROR(stage_.Fold(node));
  } else {
    added_.push_back(std::move(node));
  }
  return output;
}

Result<ValueId> Rewriter::Move(OpCode code, ValueId input, const Shape& shape,
                               std::span<const int32_t> numbers, ValueId output) {
  ASSIGN_OR_RETURN(
      const ValueId operand,
      stage_.AddConstant(
          {.type = DType::kInt32, .shape = shape, .data = const_cast<int32_t*>(numbers.data())}));
  return Add({.op = ops::FindOperator(code, {}),
              .model_node = stage_.nodes[current_].model_node,
              .inputs = {input, operand},
              .outputs = {input}},
             output);
}

}  // namespace darter::cpu
