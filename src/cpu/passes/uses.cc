#include "cpu/passes/uses.h"

#include "exec/node_context.h"
#include "ops/table.h"

namespace darter::cpu {

bool IsBuiltIn(const StageNode& node) {
  return node.op == ops::FindOperator(node.op->code, node.op->custom_name);
}

Uses::Uses(const Stage& stage) : stage_(stage), producers_(stage.values.size(), -1) {
  for (const Value& value : stage.values) readers_.push_back(value.is_output ? 1 : 0);
  int32_t epoch = 0;
  for (const StageNode& node : stage.nodes) {
    epochs_.push_back(epoch);
    epoch += HasSideEffects(*node.op) ? 1 : 0;
  }
  for (auto i = static_cast<int32_t>(stage.nodes.size()) - 1; i >= 0; --i) {
    const StageNode& node = stage.nodes[i];
    bool matters = HasSideEffects(*node.op);
    const int32_t producer = IsBuiltIn(node) ? i : -1;
    for (const ValueId id : node.outputs) {
      if (id == kOmitted) continue;
      producers_[id] = producer;
      matters |= readers_[id] > 0;
    }
    for (const ValueId id : node.inputs) {
      if (matters && id != kOmitted) ++readers_[id];
    }
  }
}

const StageNode* Uses::Source(ValueId id) const {
  if (id == kOmitted || id >= std::ssize(producers_) || producers_[id] < 0) return nullptr;
  return &stage_.nodes[producers_[id]];
}

const StageNode* Uses::Producer(ValueId id, int32_t reader) const {
  const StageNode* source = Source(id);
  return source != nullptr && epochs_[producers_[id]] == epochs_[reader] ? source : nullptr;
}

const StageNode* Uses::SoleProducer(ValueId id, int32_t reader) const {
  const StageNode* producer = Producer(id, reader);
  return producer != nullptr && readers_[id] == 1 ? producer : nullptr;
}

}  // namespace darter::cpu
