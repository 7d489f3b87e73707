#include "ops/control/tensor_list.h"

#include <algorithm>
#include <cstring>

#include "exec/services.h"
#include "ops/operands.h"

namespace darter::ops {
namespace {

constexpr int32_t kMaxItems = 1 << 24;
constexpr const char* kNotAList = "the variant does not hold a tensor list";

size_t Padded(size_t bytes) { return (bytes + 15) / 16 * 16; }
bool HasValidRank(const Shape& shape) { return shape.rank() >= 0 && shape.rank() <= kMaxRank; }

}  // namespace

Result<PartialShape> PartialShape::From(const Tensor& tensor) {
  ASSIGN_OR_RETURN(const Ints extents, Ints::Of(tensor, "the element shape"));
  if (tensor.rank() == 0) return PartialShape();
  REQUIRE(extents.size() <= kMaxRank, "an element of rank {} is past the limit of {}",
          extents.size(), kMaxRank);
  PartialShape shape{.has_rank = 1};
  for (int64_t i = 0; i < extents.size(); ++i) {
    ASSIGN_OR_RETURN(const int32_t extent, extents[i] < 0 ? -1 : CheckedExtent(extents[i]));
    shape.extents.push_back(extent);
  }
  return shape;
}

Status PartialShape::Merge(const PartialShape& other) {
  if (has_rank == 0) *this = other;
  if (other.has_rank == 0) return {};
  bool agree = extents.rank() == other.extents.rank();
  Shape merged = extents;
  for (int axis = 0; agree && axis < merged.rank(); ++axis) {
    if (merged[axis] < 0) merged[axis] = other.extents[axis];
    agree = other.extents[axis] < 0 || other.extents[axis] == merged[axis];
  }
  REQUIRE(agree, "element shapes {} and {} do not agree", extents, other.extents);
  extents = merged;
  return {};
}

bool PartialShape::is_complete() const {
  return has_rank != 0 && std::ranges::all_of(extents, [](int32_t extent) { return extent >= 0; });
}

Result<TensorList> TensorList::Open(const Tensor& variant) {
  REQUIRE(variant.type == DType::kVariant && variant.bytes >= sizeof(Header), kNotAList);
  const TensorList list(variant);
  const Header& header = list.header();
  REQUIRE(header.type >= 0 && header.type < kNumDTypes && kWholeByteTypes.contains(list.type()) &&
              HasValidRank(header.element_shape.extents) && header.size >= 0 &&
              header.size <= header.capacity && header.capacity <= kMaxItems &&
              TableEnd(header.capacity) <= variant.bytes && variant.bytes == Padded(variant.bytes),
          kNotAList);
  return list;
}

std::byte* TensorList::items_data() const {
  return static_cast<std::byte*>(variant_->data) + TableEnd(header().capacity);
}

Result<Tensor> TensorList::At(int32_t index) const {
  REQUIRE(index >= 0 && index < size(), "index {} is outside a list of {}", index, size());
  const Item& entry = item(index);
  if (entry.is_set == 0) return Tensor{.type = type()};
  REQUIRE(HasValidRank(entry.shape), kNotAList);
  ASSIGN_OR_RETURN(const size_t bytes, ByteSize(type(), entry.shape));
  REQUIRE(entry.offset <= items_bytes() && entry.offset == Padded(entry.offset) &&
              bytes <= items_bytes() - entry.offset,
          kNotAList);
  return Tensor{
      .type = type(), .shape = entry.shape, .data = items_data() + entry.offset, .bytes = bytes};
}

Result<MutableTensorList> MutableTensorList::Create(OpContext& node, DType type,
                                                    const PartialShape& element_shape,
                                                    int32_t size) {
  if (!kWholeByteTypes.contains(type)) return Unsupported("a list cannot hold type {}", type);
  RETURN_IF_ERROR(node.SetShapeAndBytes(0, {}, sizeof(Header)));
  MutableTensorList list(node);
  std::memset(node.output(0).data, 0, sizeof(Header));
  list.header().type = static_cast<int32_t>(type);
  list.header().element_shape = element_shape;
  RETURN_IF_ERROR(list.Resize(size));
  return list;
}

Result<MutableTensorList> MutableTensorList::TakeInput(OpContext& node) {
  RETURN_IF_ERROR(Open(node.input(0)).status());
  RETURN_IF_ERROR(node.services().Share(node.input(0), node.output(0)));
  node.services().Release(node.input(0));
  MutableTensorList list(node);
  RETURN_IF_ERROR(list.SetBytes(node.output(0).bytes));
  return list;
}

Status MutableTensorList::SetBytes(size_t bytes) {
  return node_->services().MakeWritable(node_->output(0), bytes);
}

Status MutableTensorList::Resize(int64_t size) {
  REQUIRE(size >= 0 && size <= kMaxItems, "a list must have from 0 to {} items, not {}", kMaxItems,
          size);
  for (; header().size > size; --header().size) RETURN_IF_ERROR(Unset(header().size - 1));
  if (size > header().capacity) {
    const int64_t capacity = std::clamp<int64_t>(2 * header().capacity, size, kMaxItems);
    const size_t moved = items_bytes();
    RETURN_IF_ERROR(SetBytes(TableEnd(capacity) + moved));
    const std::byte* old_place = items_data();
    header().capacity = static_cast<int32_t>(capacity);
    CopyBytes(items_data(), old_place, moved);
    std::memset(static_cast<void*>(&item(header().size)), 0,
                (capacity - header().size) * sizeof(Item));
  }
  header().size = static_cast<int32_t>(size);
  return {};
}

Status MutableTensorList::Unset(int32_t index) {
  ASSIGN_OR_RETURN(const Tensor old, At(index));
  header().live_bytes -= Padded(old.bytes);
  item(index).is_set = 0;
  return {};
}

// Copies the items that are set to the end, then moves them all to the front.
Status MutableTensorList::Compact() {
  const size_t old_bytes = items_bytes();
  for (int32_t index = 0; index < size(); ++index) {
    ASSIGN_OR_RETURN(const Tensor kept, At(index));
    if (kept.data == nullptr) continue;
    const size_t end = items_bytes();
    RETURN_IF_ERROR(SetBytes(variant_->bytes + Padded(kept.bytes)));
    CopyBytes(items_data() + end, items_data() + item(index).offset, Padded(kept.bytes));
    item(index).offset = end - old_bytes;
  }
  header().live_bytes = items_bytes() - old_bytes;
  CopyBytes(items_data(), items_data() + old_bytes, header().live_bytes);
  return SetBytes(variant_->bytes - old_bytes);
}

Result<Tensor> MutableTensorList::Set(int32_t index, const Shape& shape) {
  ASSIGN_OR_RETURN(const Tensor old, At(index));
  ASSIGN_OR_RETURN(const size_t bytes, ByteSize(type(), shape));
  if (old.data == nullptr || old.bytes != bytes) {
    RETURN_IF_ERROR(Unset(index));
    if (items_bytes() > 2 * header().live_bytes + TableEnd(header().capacity)) {
      RETURN_IF_ERROR(Compact());
    }
    const size_t end = items_bytes();
    RETURN_IF_ERROR(SetBytes(variant_->bytes + Padded(bytes)));
    std::memset(items_data() + end + bytes, 0, Padded(bytes) - bytes);
    header().live_bytes += Padded(bytes);
    item(index).offset = end;
    item(index).is_set = 1;
  }
  item(index).shape = shape;
  return At(index);
}

}  // namespace darter::ops
