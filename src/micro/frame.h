#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "darter/micro.h"
#include "micro/records.h"

namespace darter::micro {

// One subgraph of a plan, and where its memory is. Records become Tensors only while a node runs.
class Frame {
 public:
  // With no memory, as while planning, only constants have data.
  explicit Frame(const Plan& plan, int32_t subgraph = 0, std::byte* state = nullptr,
                 std::byte* frame = nullptr);
  Frame Callee(int32_t subgraph, std::byte* frame) const {
    return Frame(*plan_, subgraph, At({Space::kState, 0}), frame);
  }

  // Nothing but a plan in the making is written through these, despite their types.
  std::byte* At(Place place) const {
    std::byte* base = bases_[static_cast<int>(place.space())];
    return base != nullptr ? base + place.offset() : nullptr;
  }
  template <typename T>
  std::span<T> At(List<T> list) const {
    return {reinterpret_cast<T*>(At(list.first)), list.size};
  }

  const Header& header() const { return *static_cast<const Header*>(plan_->tables); }
  // For the main subgraph.
  size_t ArenaBytes() const { return header().state_bytes + subgraph_->frame_bytes; }
  SubgraphRecord& subgraph() const { return *subgraph_; }
  std::span<TensorRecord> tensors() const { return At(subgraph_->tensors); }
  std::span<NodeRecord> nodes() const { return At(subgraph_->nodes); }

  const Operator& OperatorOf(const NodeRecord& node) const { return *plan_->operators[node.op]; }
  std::span<const int32_t> InputsOf(const NodeRecord& node) const {
    return At(List<int32_t>{node.inputs, node.num_inputs});
  }
  std::span<const int32_t> OutputsOf(const NodeRecord& node) const {
    return At(List<int32_t>{node.outputs, node.num_outputs});
  }
  const NodeExtras& ExtrasOf(const NodeRecord& node) const;
  Options OptionsOf(const NodeRecord& node) const;
  Tensor TensorAt(int32_t index) const;

  // Puts the node in front of a failure's message.
  Status AtNode(const NodeRecord& node, const Status& fault) const;

 private:
  const Plan* plan_;
  std::byte* bases_[5];  // Of each Space.
  SubgraphRecord* subgraph_ = nullptr;
};

// Room for the Tensors of a node. Its size depends on the node, so it comes from alloca.
class TensorStack {
 public:
  static size_t BytesFor(const Frame& frame, const NodeRecord& node);
  static size_t BytesFor(size_t tensors) { return tensors * (sizeof(Tensor) + sizeof(Tensor*)); }

  explicit TensorStack(void* memory) : next_(static_cast<std::byte*>(memory)) {}

  std::span<Tensor* const> Push(const Frame& frame, std::span<const int32_t> indices);
  OpContext::Operands Push(const Frame& frame, const NodeRecord& node);

 private:
  std::byte* next_;
};

}  // namespace darter::micro
