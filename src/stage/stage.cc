#include "stage/stage.h"

#include <algorithm>

#include "base/check.h"
#include "exec/node_context.h"
#include "stage/constant_cache.h"

namespace darter {
namespace {

// Smaller constants stay in the cache, which spares the next stage the work of folding them.
constexpr size_t kWorthFreeing = 16384;

// A node as it is prepared or folded, with memory from the heap.
class CompileTimeContext final : private StageOperands, public NodeContext {
 public:
  CompileTimeContext(Stage& stage, const StageNode& node)
      : StageOperands(stage, node),
        NodeContext(*node.op, {inputs, outputs, intermediates}, node.options, node.custom_options,
                    stage.services),
        stage_(stage),
        node_(node) {}

  // Leaves the outputs in `results`.
  Status Fold() {
    results.resize(outputs.size());
    bool has_work = false;
    for (int i = 0; i < num_outputs(); ++i) {
      const bool sized = output(i).bytes != kUnsized && !HasVariableSize(output(i).type);
      if (sized) RETURN_IF_ERROR(PlaceOutput(i));
      has_work |=
          !sized || output(i).bytes != 0 || node_.op->traits.contains(OpTrait::kSizedInEval);
    }
    if (!has_work) return {};
    ASSIGN_OR_RETURN(void* scratch, NewScratch(node_.scratch_bytes));
    RETURN_IF_ERROR(Eval(node_.prepared_params, scratch, nullptr));
    for (int i = 0; i < num_outputs(); ++i) {
      REQUIRE(results[i].data(), "the operator's eval gave output {} no shape", i);
    }
    return {};
  }

  std::vector<Buffer> results;

 private:
  Result<void*> NewParams(size_t bytes) override { return stage_.Allocate(bytes); }

  Status PlaceOutput(int index) override {
    ASSIGN_OR_RETURN(results[index], Buffer::Uninitialized(output(index).bytes));
    output(index).data = results[index].data();
    return {};
  }

  Result<void*> NewScratch(size_t bytes) override {
    RETURN_IF_ERROR(scratch_memory_.Reserve(bytes));
    return static_cast<void*>(scratch_memory_.data());
  }

  Stage& stage_;
  const StageNode& node_;
  Buffer scratch_memory_;
};

}  // namespace

ValueId Stage::AddValue(const Tensor& like) {
  Tensor tensor{.type = like.type, .shape = like.shape, .quantization = like.quantization};
  if (const Result<size_t> bytes = ByteSize(like.type, like.shape); bytes.ok()) {
    tensor.bytes = *bytes;
  }
  values.push_back({.tensor = tensor});
  return static_cast<ValueId>(values.size() - 1);
}

Result<ValueId> Stage::AddConstant(const Tensor& tensor) {
  const ValueId id = AddValue(tensor);
  const size_t bytes = HasVariableSize(tensor.type) ? tensor.bytes : this->tensor(id).bytes;
  ASSIGN_OR_RETURN(Buffer copy, Buffer::Uninitialized(bytes));
  std::copy_n(static_cast<const std::byte*>(tensor.data), bytes, copy.data());
  SetConstant(id, std::make_shared<Buffer>(std::move(copy)));
  return id;
}

void Stage::SetConstant(ValueId id, std::shared_ptr<const Buffer> memory) {
  Value& value = values[id];
  value.origin = Value::Origin::kConstant;
  value.constant_id = value.id_once_folded;
  value.tensor.data = memory->data();
  value.tensor.bytes = memory->size();
  value.memory = std::move(memory);
  if (constants != nullptr) {
    constants->Insert(value.constant_id, {.shape = value.tensor.shape, .memory = value.memory});
  }
}

bool Stage::ReuseConstant(ValueId id) {
  if (constants == nullptr) return false;
  std::optional<ConstantCache::Constant> known = constants->Find(values[id].id_once_folded);
  if (!known) return false;
  tensor(id).shape = known->shape;
  SetConstant(id, std::move(known->memory));
  return true;
}

Status Stage::Prepare(StageNode& node) {
  ASSIGN_OR_RETURN(const NodeContext::Prepared prepared, CompileTimeContext(*this, node).Prepare());
  node.prepared_params = prepared.params;
  node.scratch_bytes = prepared.scratch_bytes;
  node.state_bytes = prepared.state_bytes;
  return {};
}

Status Stage::Fold(const StageNode& node) {
  if (node.outputs.size() == 1 && ReuseConstant(node.outputs[0])) return {};
  if (node.op->traits.contains(OpTrait::kView) && !HasVariableSize(tensor(node.inputs[0]).type)) {
    const Value& source = values[node.inputs[0]];
    Value& view = values[node.outputs[0]];
    if (view.tensor.bytes == source.tensor.bytes && view.tensor.type == source.tensor.type) {
      view.origin = Value::Origin::kConstant;
      view.constant_id = view.id_once_folded;
      view.tensor.data = source.tensor.data;
      view.memory = source.memory;
      return {};
    }
  }
  CompileTimeContext context(*this, node);
  RETURN_IF_ERROR(context.Fold());
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    SetConstant(node.outputs[i], std::make_shared<Buffer>(std::move(context.results[i])));
  }
  return {};
}

void Stage::FreeConstantsExcept(const std::vector<bool>& read) {
  for (size_t id = 0; id < values.size(); ++id) {
    Value& value = values[id];
    if (read[id] || value.is_output || value.memory == nullptr) continue;
    if (value.tensor.bytes < kWorthFreeing) continue;
    value.memory = nullptr;
    value.tensor.data = nullptr;
  }
}

std::vector<Tensor*> Stage::tensors(std::span<const ValueId> ids) {
  std::vector<Tensor*> result;
  result.reserve(ids.size());
  for (const ValueId id : ids) result.push_back(id == kOmitted ? nullptr : &tensor(id));
  return result;
}

Result<void*> Stage::Allocate(size_t bytes) {
  ASSIGN_OR_RETURN(Buffer buffer, Buffer::Zeroed(bytes));
  return static_cast<void*>(memory_.emplace_back(std::move(buffer)).data());
}

}  // namespace darter
