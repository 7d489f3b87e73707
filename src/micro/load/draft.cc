#include "micro/load/draft.h"

#include <algorithm>

#include "format/rules.h"
#include "format/schema.h"

namespace darter::micro {

std::span<const std::byte> Draft::Aligned(std::span<const std::byte> bytes, size_t alignment) {
  if (bytes.empty()) return {};
  ++arrays_read;
  if (reinterpret_cast<uintptr_t>(bytes.data()) % alignment == 0) return bytes;
  const Place copy = KeepCopy(bytes, alignment);
  if (copy.space() == Space::kNone) return {};
  return {workspace.start() + copy.offset(), bytes.size()};
}

Place Draft::PlaceOf(const void* data) const {
  if (data == nullptr) return {};
  const auto from = [data](const void* base) {
    return reinterpret_cast<uintptr_t>(data) - reinterpret_cast<uintptr_t>(base);
  };
  return from(plan.model) < model_bytes_ ? Place(Space::kModel, from(plan.model))
                                         : Place(Space::kTables, from(plan.tables));
}

Place Draft::KeepCopy(std::span<const std::byte> bytes, size_t alignment) {
  const Result<void*> copy = workspace.Keep(bytes.size(), alignment);
  if (!copy.ok()) return {};
  std::ranges::copy(bytes, static_cast<std::byte*>(*copy));
  return PlaceOf(*copy);
}

NodeExtras& Draft::ExtrasOf(NodeRecord& node) {
  if (node.extras.space() == Space::kNone) {
    const Result<void*> extras = workspace.Keep(sizeof(NodeExtras), alignof(NodeExtras));
    if (!extras.ok()) return spare_extras_;
    node.extras = PlaceOf(*extras);
  }
  return *reinterpret_cast<NodeExtras*>(workspace.start() + node.extras.offset());
}

Result<Place> Draft::NewState(uint64_t bytes) {
  const uint32_t offset = header().state_bytes;
  if (bytes > kMaxBytes - offset) return Unsupported("it has over {} bytes of state", kMaxBytes);
  header().state_bytes += static_cast<uint32_t>(AlignUp(bytes));
  return Place(Space::kState, offset);
}

Status Draft::StoreShape(const Frame& frame, int32_t index, const Shape& shape) {
  TensorRecord& record = frame.tensors()[index];
  Tensor tensor = frame.TensorAt(index);
  if (tensor.shape == shape) return {};
  if (record.data.space() == Space::kState) {
    return Unsupported("a variable of shape {} cannot take shape {}", tensor.shape, shape);
  }
  tensor.shape = shape;
  RETURN_IF_ERROR(ValidateAffine(tensor));
  const Place extents = KeepCopy(std::as_bytes(shape.span()), alignof(int32_t));
  RETURN_IF_ERROR(workspace.status());
  record.extents = extents;
  record.rank = static_cast<uint8_t>(shape.rank());
  return {};
}

FlatTables Draft::NodeTables(int32_t subgraph) const {
  return subgraph_tables[subgraph].Tables(schema::subgraph::kNodes);
}

}  // namespace darter::micro
