#include "runtime/row_updates.h"

#include <algorithm>

#include "runtime/glue_operators.h"
#include "runtime/node_matcher.h"

namespace darter {
namespace {

using Kind = ProgramTensor::Kind;

class Matcher : private NodeMatcher {
 public:
  using NodeMatcher::NodeMatcher;

  // The inputs of kReplaceRow, or none.
  std::vector<SlotId> Match(const ProgramNode& join) const {
    if (!JoinsRows(&join, 3)) return {};
    const ProgramNode* before = Producer(join.inputs[0]);
    const ProgramNode* after = Producer(join.inputs[2]);
    if (!Is(before, OpCode::kSlice, 3) || !Is(after, OpCode::kSlice, 3) ||
        before->inputs[0] != after->inputs[0] || !IsFilledWith(before->inputs[1], 0) ||
        !IsFilledWith(after->inputs[2], -1)) {
      return {};
    }
    const SlotId index = Head(before->inputs[2], -1);
    if (index == kOmitted || !IsSuccessor(Head(after->inputs[1], 0), index)) return {};
    const std::vector<SlotId> inputs = {before->inputs[0], join.inputs[1], index};
    const auto is_plain = [&](SlotId slot) {
      const Tensor& tensor = declared(slot);
      return program_.tensors[slot].kind != Kind::kVariable && tensor.quantization.empty() &&
             BitsOf(tensor.type) >= 8;
    };
    return std::ranges::all_of(inputs, is_plain) && is_plain(join.outputs[0])
               ? inputs
               : std::vector<SlotId>();
  }

 private:
  bool JoinsRows(const ProgramNode* node, size_t inputs) const {
    if (!Is(node, OpCode::kConcatenation, inputs)) return false;
    const auto options = node->source->options.as<ConcatenationOptions>();
    return options.axis == 0 && options.activation == Activation::kNone;
  }

  // The scalar s, if `slot` is [s, rest, rest, ...].
  SlotId Head(SlotId slot, int32_t rest) const {
    const ProgramNode* join = Producer(slot);
    if (!JoinsRows(join, 2) || !IsFilledWith(join->inputs[1], rest)) return kOmitted;
    const ProgramNode* reshape = Producer(join->inputs[0]);
    if (!Is(reshape, OpCode::kReshape, 2) || !IsFilledWith(reshape->inputs[1], 1)) return kOmitted;
    return reshape->inputs[0];
  }
};

}  // namespace

void FuseRowUpdates(Program& program, const Resolver& resolver) {
  for (ProgramNode& node : program.nodes) {
    std::vector<SlotId> inputs = Matcher(program, resolver).Match(node);
    if (inputs.empty()) continue;
    node.op = &kReplaceRow;
    node.inputs = std::move(inputs);
  }
}

}  // namespace darter
