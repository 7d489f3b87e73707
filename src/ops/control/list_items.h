#pragma once

// What the operators on tensor lists have in common.

#include <algorithm>

#include "ops/control/tensor_list.h"
#include "ops/layout/outputs.h"

namespace darter::ops {

inline Result<int32_t> ScalarOf(const Tensor& tensor, const char* role) {
  RETURN_IF_ERROR(RequireScalar(tensor, DType::kInt32, role));
  return tensor.flat<int32_t>()[0];
}

inline Status Put(MutableTensorList& list, int32_t index, const Tensor& item) {
  RETURN_IF_ERROR(RequireType(item, list.type(), "the item"));
  RETURN_IF_ERROR(PartialShape(list.element_shape()).Merge(PartialShape::Exactly(item.shape)));
  ASSIGN_OR_RETURN(const Tensor place, list.Set(index, item.shape));
  CopyBytes(place.data, item.data, item.bytes);
  return {};
}

inline void CopyOrZero(std::byte* to, const Tensor& item, size_t bytes) {
  if (item.data == nullptr) {
    std::fill_n(to, bytes, std::byte{0});
  } else {
    CopyBytes(to, item.data, bytes);
  }
}

inline Status PrepareListOutput(OpContext& node) {
  RETURN_IF_ERROR(RequireType(node.output(0), DType::kVariant, "the list"));
  return node.SetShape(0, {});
}

inline Status PrepareTensorOutput(OpContext& node) {
  return RequireType(node.input(0), DType::kVariant, "the list");
}

constexpr Operator ListOperator(std::string_view name, Arity inputs, Status (*prepare)(OpContext&),
                                Status (*eval)(OpContext&), int outputs = 1) {
  return {.custom_name = name,
          .inputs = inputs,
          .outputs = {outputs},
          .traits = {OpTrait::kSizedInEval},
          .prepare = prepare,
          .eval = eval};
}

}  // namespace darter::ops
