#pragma once

// A list of tensors as the bytes of a variant tensor: a header, a table of items, and their data.
// A list that nothing else holds is changed in place, so a loop fills one in linear time.

#include <cstddef>
#include <cstdint>

#include "darter/operator.h"

namespace darter::ops {

// What is known of a shape.
struct PartialShape {
  // An integer vector with -1 for each unknown extent, or a scalar for an unknown rank.
  static Result<PartialShape> From(const Tensor& tensor);
  static PartialShape Exactly(const Shape& shape) { return {.has_rank = 1, .extents = shape}; }

  // Adds what `other` knows, unless the two disagree.
  Status Merge(const PartialShape& other);
  bool is_complete() const;

  int32_t has_rank = 0;
  Shape extents{};
};

class TensorList {
 public:
  // The bytes may be anyone's, so all that is read from them is checked.
  static Result<TensorList> Open(const Tensor& variant);

  DType type() const { return static_cast<DType>(header().type); }
  const PartialShape& element_shape() const { return header().element_shape; }
  int32_t size() const { return header().size; }
  // Its data is null if it was never set.
  Result<Tensor> At(int32_t index) const;

 protected:
  struct alignas(16) Header {
    int32_t type;
    PartialShape element_shape;
    int32_t size;
    int32_t capacity;  // Of the table.
    uint64_t live_bytes;
  };
  struct alignas(16) Item {
    Shape shape;
    int32_t is_set;
    uint64_t offset;  // From the end of the table.
  };

  explicit TensorList(const Tensor& variant) : variant_(&variant) {}
  static size_t TableEnd(int64_t capacity) { return sizeof(Header) + capacity * sizeof(Item); }
  Header& header() const { return *static_cast<Header*>(variant_->data); }
  Item& item(int32_t index) const { return reinterpret_cast<Item*>(&header() + 1)[index]; }
  std::byte* items_data() const;
  size_t items_bytes() const { return variant_->bytes - TableEnd(header().capacity); }

  const Tensor* variant_;
};

// The list in a node's first output.
class MutableTensorList : public TensorList {
 public:
  static Result<MutableTensorList> Create(OpContext& node, DType type,
                                          const PartialShape& element_shape, int32_t size);
  // Starts as the list in the first input, which can no longer be read.
  static Result<MutableTensorList> TakeInput(OpContext& node);

  // New items are unset.
  Status Resize(int64_t size);
  // Gives an item a shape, and returns the memory that the caller must then fill.
  Result<Tensor> Set(int32_t index, const Shape& shape);

 private:
  explicit MutableTensorList(OpContext& node) : TensorList(node.output(0)), node_(&node) {}

  Status SetBytes(size_t bytes);
  Status Unset(int32_t index);
  Status Compact();

  OpContext* node_;
};

}  // namespace darter::ops
