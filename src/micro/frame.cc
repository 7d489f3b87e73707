#include "micro/frame.h"

#include <cstring>
#include <new>

#include "base/check.h"

namespace darter::micro {

Frame::Frame(const Plan& plan, int32_t subgraph, std::byte* state, std::byte* frame)
    : plan_(&plan),
      bases_{nullptr, static_cast<std::byte*>(const_cast<void*>(plan.model)),
             static_cast<std::byte*>(const_cast<void*>(plan.tables)), state, frame} {
  subgraph_ = &At(header().subgraphs)[subgraph];
}

const NodeExtras& Frame::ExtrasOf(const NodeRecord& node) const {
  static constexpr NodeExtras kNone{};
  const auto* extras = reinterpret_cast<const NodeExtras*>(At(node.extras));
  return extras != nullptr ? *extras : kNone;
}

Options Frame::OptionsOf(const NodeRecord& node) const {
  const NodeExtras& extras = ExtrasOf(node);
  Options options;
  if (extras.options_bytes != 0) {
    std::memcpy(static_cast<void*>(&options), At(extras.options), extras.options_bytes);
  }
  return options;
}

[[gnu::flatten]] Tensor Frame::TensorAt(int32_t index) const {
  const TensorRecord& record = tensors()[index];
  Tensor tensor{.type = record.type, .data = At(record.data)};
  for (const int32_t extent : At(List<int32_t>{record.extents, record.rank})) {
    tensor.shape.push_back(extent);
  }
  if (record.scales.space() != Space::kNone) {
    const bool per_channel = record.channel_axis >= 0;
    const uint32_t count = per_channel ? tensor.dim(record.channel_axis) : 1;
    tensor.quantization.scales = At(List<float>{record.scales, count});
    tensor.quantization.zero_points = At(List<int64_t>{record.zero_points, count});
    tensor.quantization.axis = per_channel ? record.channel_axis : 0;
  }
  tensor.bytes = static_cast<size_t>((tensor.elements() * BitsOf(tensor.type) + 7) >> 3);
  return tensor;
}

Status Frame::AtNode(const NodeRecord& node, const Status& fault) const {
  if (fault.ok()) return {};
  return Fail(fault.code(), "node {} ({}): {}", &node - nodes().data(), OperatorOf(node).name(),
              fault.message());
}

size_t TensorStack::BytesFor(const Frame& frame, const NodeRecord& node) {
  const NodeExtras& extras = frame.ExtrasOf(node);
  return BytesFor(node.num_inputs + node.num_outputs + extras.num_intermediates +
                  extras.callee_ports);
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
  const NodeExtras& extras = frame.ExtrasOf(node);
  return {Push(frame, frame.InputsOf(node)), Push(frame, frame.OutputsOf(node)),
          Push(frame, frame.At(List<int32_t>{extras.intermediates, extras.num_intermediates}))};
}

}  // namespace darter::micro
