#include "micro/load/lifetimes.h"

#include <algorithm>

namespace darter::micro {

Lifetimes::Lifetimes(const Frame& frame, std::span<Buffer> buffers)
    : frame_(frame), buffers_(buffers) {
  for (Buffer& buffer : buffers) buffer.owner = -1;
  Touch(frame.At(frame.subgraph().inputs), -1);
  for (const NodeRecord& node : frame.nodes()) {
    if (node.skipped) continue;
    Touch(frame.InputsOf(node), StepOf(node));
    Touch(frame.OutputsOf(node), StepOf(node));
  }
  Touch(frame.At(frame.subgraph().outputs), static_cast<int32_t>(frame.nodes().size()));

  for (NodeRecord& node : frame.nodes()) {
    if (!frame.OperatorOf(node).traits.contains(OpTrait::kView)) continue;
    const int32_t input = frame.InputsOf(node)[0];
    const int32_t output = frame.OutputsOf(node)[0];
    if (!InFrame(input) || !InFrame(output)) continue;
    Share(output, input);
    node.skipped = true;
  }
}

void Lifetimes::Touch(std::span<const int32_t> tensors, int32_t step) {
  for (const int32_t tensor : tensors) {
    if (tensor < 0 || frame_.tensors()[tensor].data.space() != Space::kFrame) continue;
    Buffer& buffer = buffers_[tensor];
    if (buffer.owner < 0) {
      const auto bytes = static_cast<uint32_t>(frame_.TensorAt(tensor).bytes);
      buffer = {.owner = tensor, .first = step, .last = step, .bytes = AlignUp(bytes)};
    }
    buffer.last = step;
  }
}

int32_t Lifetimes::OwnerOf(int32_t tensor) const {
  while (buffers_[tensor].owner != tensor) tensor = buffers_[tensor].owner;
  return tensor;
}

void Lifetimes::Share(int32_t output, int32_t tensor) {
  Buffer& shared = BufferOf(tensor);
  Buffer& joining = buffers_[output];
  shared.last = std::max(shared.last, joining.last);
  joining.owner = shared.owner;
}

bool Lifetimes::EndsIn(int32_t tensor, std::span<const NodeRecord> nodes) const {
  if (!InFrame(tensor) || BufferOf(tensor).last > StepOf(nodes.back())) return false;
  for (const NodeRecord& node : nodes) {
    for (const int32_t input : frame_.InputsOf(node)) {
      if (input != tensor && InFrame(input) && OwnerOf(input) == OwnerOf(tensor)) return false;
    }
  }
  return true;
}

int32_t Lifetimes::InPlaceInput(const NodeRecord& node) const {
  if (node.skipped || node.num_outputs == 0) return -1;
  const int32_t output = frame_.OutputsOf(node)[0];
  if (!InFrame(output)) return -1;
  const Tensor result = frame_.TensorAt(output);
  for (int i = 0; i < node.num_inputs; ++i) {
    const int32_t input = frame_.InputsOf(node)[i];
    if (!frame_.OperatorOf(node).in_place.contains(i) || !EndsIn(input, {&node, 1})) continue;
    const Tensor source = frame_.TensorAt(input);
    if (source.type == result.type && source.shape == result.shape) return input;
  }
  return -1;
}

}  // namespace darter::micro
