#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include "cpu/passes/uses.h"
#include "stage/stage.h"

namespace darter::cpu {

// Replaces nodes by others. Earlier nodes that nothing reads any longer are never lowered.
class Rewriter {
 public:
  // A rule adds the nodes that give the output of the one that it is offered, or adds none.
  using Rule = Status (*)(Rewriter& rewriter, const StageNode& node);

  // Offers `rule` each built-in node of one of the operators `codes`.
  static Status Apply(Stage& stage, std::initializer_list<OpCode> codes, Rule rule);

  Stage& stage() const { return stage_; }
  const Tensor& tensor(ValueId id) const { return stage_.tensor(id); }
  bool IsConstant(ValueId id) const { return stage_.values[id].is_constant(); }

  // Whether an operator that only moves elements also keeps their real values.
  bool KeepsValues(const StageNode& mover) const;

  // As in Uses, among the nodes as they were.
  const StageNode* Producer(ValueId id) const { return uses_.Producer(id, current_); }
  const StageNode* SoleProducer(ValueId id) const { return uses_.SoleProducer(id, current_); }

  // Adds a node, or folds it if it has only constants. It gives `output` or, if that is omitted, a
  // new value like the output of `node`.
  Result<ValueId> Add(StageNode node, ValueId output = kOmitted);
  // The same for an operator that moves the elements of `input` as the constant `numbers` say.
  Result<ValueId> Move(OpCode code, ValueId input, const Shape& shape,
                       std::span<const int32_t> numbers, ValueId output = kOmitted);
  Result<ValueId> Reshape(ValueId input, const Shape& shape, ValueId output = kOmitted) {
    return Move(OpCode::kReshape, input, {shape.rank()}, {shape.begin(), shape.end()}, output);
  }

 private:
  explicit Rewriter(Stage& stage) : stage_(stage), uses_(stage) {}

  Stage& stage_;
  Uses uses_;
  int32_t current_ = 0;
  std::vector<StageNode> added_;
};

}  // namespace darter::cpu
