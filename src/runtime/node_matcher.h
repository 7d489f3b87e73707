#pragma once

#include <algorithm>

#include "runtime/program.h"

namespace darter {

// The questions that rewrites of a program ask. Its nodes have not been checked yet.
class NodeMatcher {
 public:
  NodeMatcher(const Program& program, const Resolver& resolver)
      : program_(program), resolver_(resolver) {}

  const ProgramNode* Producer(SlotId slot) const {
    const int32_t site = slot == kOmitted ? -1 : program_.tensors[slot].producer;
    return site >= 0 ? &program_.nodes[site] : nullptr;
  }

  // Whether it is our own operator of that code, with none of its inputs omitted.
  bool Is(const ProgramNode* node, OpCode code, size_t inputs, size_t outputs = 1) const {
    return IsOurs(node, code) && node->inputs.size() == inputs && node->outputs.size() == outputs &&
           std::ranges::count(node->inputs, kOmitted) == 0;
  }
  bool IsOurs(const ProgramNode* node, OpCode code) const {
    return node != nullptr && node->op->code == code && !resolver_.IsUsers(node->op);
  }

  bool IsFilledWith(SlotId slot, int32_t value) const {
    const Tensor& tensor = declared(slot);
    return program_.tensors[slot].kind == ProgramTensor::Kind::kConstant &&
           tensor.type == DType::kInt32 &&
           std::ranges::count(tensor.flat<int32_t>(), value) == tensor.elements();
  }

  // Whether `slot` is `counter` + 1.
  bool IsSuccessor(SlotId slot, SlotId counter) const {
    const ProgramNode* add = Producer(slot);
    return Is(add, OpCode::kAdd, 2) && add->inputs[0] == counter &&
           add->source->options.as<AddOptions>().activation == Activation::kNone &&
           IsFilledWith(add->inputs[1], 1);
  }

  const Tensor& declared(SlotId slot) const { return program_.tensors[slot].info->tensor; }

 protected:
  const Program& program_;

 private:
  const Resolver& resolver_;
};

}  // namespace darter
