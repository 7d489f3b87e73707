#include "runtime/dynamic_node.h"

#include <algorithm>

#include "base/check.h"
#include "runtime/delegation/delegated_partition.h"
#include "runtime/engine.h"

namespace darter {

DynamicNode::DynamicNode(Engine& engine, const Program& program, const Segment& segment,
                         std::span<Slot> slots)
    : NodeContext(*program.nodes[segment.dynamic_node].op, {},
                  program.nodes[segment.dynamic_node].source->options,
                  program.nodes[segment.dynamic_node].source->custom_options, &services_),
      engine_(engine),
      program_(program),
      site_(segment.dynamic_node),
      node_(program.nodes[site_]),
      services_(engine, node_.lends_variable),
      described_(node_.inputs.size() + node_.outputs.size()) {
  for (Tensor& tensor : described_) described_pointers_.push_back(&tensor);
  for (int i = 0; i < std::ssize(node_.inputs); ++i) {
    const SlotId id = node_.inputs[i];
    if (id == kOmitted) {
      described_pointers_[i] = inputs_.emplace_back(nullptr);
      continue;
    }
    const ProgramTensor& tensor = program.tensors[id];
    inputs_.push_back(&slots[id]);
    if (!std::ranges::binary_search(segment.dead_after_node, id)) {
      surviving_inputs_.push_back(&slots[id]);
    }
    needs_values_ |=
        node_.op->value_inputs.contains(i) && tensor.kind != ProgramTensor::Kind::kConstant;
  }
  for (const SlotId id : node_.outputs) outputs_.push_back(&slots[id]);
  for (const int32_t index : node_.source->intermediates) {
    const TensorInfo& info = program.graph->subgraphs[node_.subgraph].tensors[index];
    intermediates_.push_back(const_cast<Tensor*>(&info.tensor));  // Operators only read them.
  }
}

Status DynamicNode::Reprepare() {
  for (int i = 0; i < std::ssize(inputs_); ++i) {
    if (inputs_[i] == nullptr) continue;
    described_[i] = *inputs_[i];
    if (program_.tensors[node_.inputs[i]].kind != ProgramTensor::Kind::kConstant &&
        !node_.op->value_inputs.contains(i)) {
      described_[i].data = nullptr;
    }
  }
  for (size_t i = 0; i < outputs_.size(); ++i) {
    Tensor& output = described_[inputs_.size() + i];
    output = *outputs_[i];
    output.data = nullptr;
  }
  const std::span<Tensor* const> operands = described_pointers_;
  operands_ = {operands.first(inputs_.size()), operands.subspan(inputs_.size()), intermediates_};
  is_prepared_ = false;
  params_used_ = 0;
  services_.expected_shapes = 0;
  ASSIGN_OR_RETURN(prepared_, Prepare());
  ASSIGN_OR_RETURN(state_memory_,
                   engine_.state.OperatorState(program_.subgraph, program_.StateKey(site_),
                                               prepared_.state_bytes));
  if (prepared_.scratch_bytes != 0) RETURN_IF_ERROR(NewScratch(prepared_.scratch_bytes).status());
  operands_ = {inputs_, outputs_, intermediates_};
  is_prepared_ = true;
  return {};
}

bool DynamicNode::IsPrepared() const {
  if (!is_prepared_ || needs_values_) return false;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (inputs_[i] != nullptr && inputs_[i]->shape != described_[i].shape) return false;
  }
  return true;
}

Result<bool> DynamicNode::Forecast() {
  if (needs_values_) return false;
  RETURN_IF_ERROR(program_.AtSite(site_, Reprepare()));
  const std::span<const Tensor> outputs = std::span(described_).subspan(inputs_.size());
  const auto sized =
      std::ranges::count_if(outputs, [](const Tensor& output) { return output.bytes != kUnsized; });
  if (sized + services_.expected_shapes != std::ssize(outputs)) return false;
  for (size_t i = 0; i < outputs.size(); ++i) outputs_[i]->shape = outputs[i].shape;
  return true;
}

bool DynamicNode::forecasts_surely() const {
  return outputs_.empty() || !node_.op->traits.contains(OpTrait::kSizedInEval);
}

Status DynamicNode::Execute() {
  if (!IsPrepared()) RETURN_IF_ERROR(Reprepare());
  bool has_work = HasSideEffects(*node_.op) || node_.op->traits.contains(OpTrait::kSizedInEval);
  for (int i = 0; i < std::ssize(outputs_); ++i) {
    const Tensor& prepared = described_[inputs_.size() + i];
    Tensor& output = *outputs_[i];
    output.data = nullptr;
    has_work |= prepared.bytes != 0 || HasVariableSize(output.type);
    if (prepared.bytes == kUnsized) continue;
    output.shape = prepared.shape;
    output.bytes = prepared.bytes;
    if (!HasVariableSize(output.type)) RETURN_IF_ERROR(PlaceOutput(i));
  }
  if (!has_work) return {};
  for (Slot* input : surviving_inputs_) input->read_later = true;
  Status status = Eval(prepared_.params, scratch_memory_.data(), state_memory_);
  for (Slot* input : surviving_inputs_) input->read_later = false;
  if (!status.ok()) return status;
  for (size_t i = 0; i < outputs_.size(); ++i) {
    REQUIRE(outputs_[i]->data, "the operator's eval gave output {} no shape", i);
  }
  return {};
}

Status DynamicNode::Run() {
  if (engine_.profiler.on() && profile_ == nullptr) {
    profile_ = &engine_.profiler.EntryFor({.label = std::string(node_.op->name()),
                                           .subgraph = program_.subgraph,
                                           .nodes = node_.partition != nullptr
                                                        ? node_.partition->partition().nodes
                                                        : std::vector{node_.model_node},
                                           .reference = node_.partition == nullptr});
  }
  const Status status = engine_.profiler.on()
                            ? engine_.profiler.Time(*profile_, [this] { return Execute(); })
                            : Execute();
  return status.ok() ? Status() : program_.AtSite(site_, status);
}

Result<void*> DynamicNode::NewParams(size_t bytes) {
  if (params_used_ == params_memory_.size()) params_memory_.emplace_back();
  Buffer& memory = params_memory_[params_used_++];
  RETURN_IF_ERROR(memory.Reserve(bytes));
  std::fill_n(memory.data(), bytes, std::byte{0});
  return static_cast<void*>(memory.data());
}

Status DynamicNode::PlaceOutput(int output) {
  return static_cast<Slot*>(outputs_[output])->Place(engine_.pool);
}

Result<void*> DynamicNode::NewScratch(size_t bytes) {
  RETURN_IF_ERROR(scratch_memory_.Reserve(bytes));
  return static_cast<void*>(scratch_memory_.data());
}

}  // namespace darter
