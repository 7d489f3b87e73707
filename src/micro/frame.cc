#include "micro/frame.h"

#include <cstring>
#include <new>

#include "base/check.h"

namespace darter::micro {

Frame::Frame(const Plan& plan, int32_t subgraph, std::byte* state, std::byte* frame)
    : plan_(&plan), state_(state), frame_(frame) {
  subgraph_ = &At(header().subgraphs)[subgraph];
}

std::byte* Frame::At(Place place) const {
  const void* const bases[] = {nullptr, plan_->model, plan_->tables, state_, frame_};
  auto* base = static_cast<std::byte*>(const_cast<void*>(bases[static_cast<int>(place.space())]));
  return base != nullptr ? base + place.offset() : nullptr;
}

Options Frame::OptionsOf(const NodeRecord& node) const {
  Options options;
  if (node.options_bytes != 0) {
    std::memcpy(static_cast<void*>(&options), At(node.options), node.options_bytes);
  }
  return options;
}

Tensor Frame::TensorAt(int32_t index) const {
  const TensorRecord& record = tensors()[index];
  Tensor tensor{
      .type = record.type,
      .quantization = {.scales = At(record.scales),
                       .zero_points = At(List<int64_t>{record.zero_points, record.scales.size}),
                       .axis = record.axis},
      .data = At(record.data)};
  for (const int32_t extent : At(List<int32_t>{record.extents, record.rank})) {
    tensor.shape.push_back(extent);
  }
  tensor.bytes = static_cast<size_t>((tensor.elements() * BitsOf(tensor.type) + 7) / 8);
  return tensor;
}

Status Frame::AtNode(const NodeRecord& node, const Status& fault) const {
  if (fault.ok()) return {};
  return Fail(fault.code(), "node {} ({}): {}", &node - nodes().data(), OperatorOf(node).name(),
              fault.message());
}

std::span<Tensor* const> TensorStack::Push(const Frame& frame, std::span<const int32_t> indices) {
  auto* pointers = reinterpret_cast<Tensor**>(next_);
  next_ += indices.size() * sizeof(Tensor*);
  for (size_t i = 0; i < indices.size(); ++i, next_ += sizeof(Tensor)) {
    pointers[i] = indices[i] < 0 ? nullptr : new (next_) Tensor(frame.TensorAt(indices[i]));
  }
  return {pointers, indices.size()};
}

OpContext::Operands TensorStack::Push(const Frame& frame, const NodeRecord& node) {
  return {Push(frame, frame.InputsOf(node)), Push(frame, frame.OutputsOf(node)),
          Push(frame, frame.At(List<int32_t>{node.intermediates, node.num_intermediates}))};
}

}  // namespace darter::micro
