#include <algorithm>

#include "flex/operators.h"
#include "ops/control/list_items.h"
#include "ops/layout/outputs.h"

namespace darter::flex {
namespace {

using ops::MutableTensorList;
using ops::PartialShape;
using ops::TensorList;

// Its second input, the greatest size, is not enforced.
Status EvalEmpty(OpContext& node) {
  ASSIGN_OR_RETURN(const PartialShape shape, PartialShape::From(node.input(0)));
  const auto type = static_cast<DType>(node.custom_options()[0]);
  return MutableTensorList::Create(node, type, shape, 0).status();
}

Status EvalResize(OpContext& node) {
  ASSIGN_OR_RETURN(const int32_t size, ops::ScalarOf(node.input(1), "the size"));
  ASSIGN_OR_RETURN(MutableTensorList list, MutableTensorList::TakeInput(node));
  return list.Resize(size);
}

Result<std::span<const int32_t>> IndicesOf(const Tensor& tensor) {
  RETURN_IF_ERROR(ops::RequireType(tensor, DType::kInt32, "the indices"));
  RETURN_IF_ERROR(ops::RequireRank(tensor, 1, "the indices"));
  return tensor.flat<int32_t>();
}

Status EvalGather(OpContext& node) {
  ASSIGN_OR_RETURN(const TensorList list, TensorList::Open(node.input(0)));
  RETURN_IF_ERROR(ops::RequireType(node.output(0), list.type(), "the output"));
  ASSIGN_OR_RETURN(const auto indices, IndicesOf(node.input(1)));
  ASSIGN_OR_RETURN(PartialShape row, PartialShape::From(node.input(2)));
  RETURN_IF_ERROR(row.Merge(list.element_shape()));
  for (const int32_t index : indices) {
    ASSIGN_OR_RETURN(const Tensor item, list.At(index));
    if (item.data != nullptr) RETURN_IF_ERROR(row.Merge(PartialShape::Exactly(item.shape)));
  }
  REQUIRE(row.is_complete(), "nothing tells the whole shape of an item that was never set");
  ASSIGN_OR_RETURN(const Shape shape, ops::JoinShapes(node.input(1).shape, row.extents));
  RETURN_IF_ERROR(node.SetShape(0, shape));
  const size_t bytes = row.extents.elements() * ops::ElementBytes(node.output(0));
  for (size_t i = 0; i < indices.size(); ++i) {
    ops::CopyOrZero(node.output(0).raw().data() + i * bytes, *list.At(indices[i]), bytes);
  }
  return {};
}

// Puts each row at its index, and lengthens the list to hold them.
Status Scatter(MutableTensorList& list, const Tensor& rows, const Tensor& where) {
  ASSIGN_OR_RETURN(const auto indices, IndicesOf(where));
  REQUIRE(rows.rank() >= 1 && rows.dim(0) == where.dim(0),
          "a tensor of shape {} does not have a row for each of {} indices", rows.shape,
          indices.size());
  Tensor row{.type = rows.type, .shape = rows.shape.slice(1, rows.rank())};
  row.bytes = row.elements() * ops::ElementBytes(row);
  for (size_t i = 0; i < indices.size(); ++i) {
    if (indices[i] >= list.size()) RETURN_IF_ERROR(list.Resize(int64_t{indices[i]} + 1));
    row.data = static_cast<std::byte*>(rows.data) + i * row.bytes;
    RETURN_IF_ERROR(ops::Put(list, indices[i], row));
  }
  return {};
}

Status EvalScatter(OpContext& node) {
  ASSIGN_OR_RETURN(const PartialShape shape, PartialShape::From(node.input(2)));
  ASSIGN_OR_RETURN(const int32_t size, ops::ScalarOf(node.input(3), "the number of items"));
  ASSIGN_OR_RETURN(MutableTensorList list,
                   MutableTensorList::Create(node, node.input(0).type, shape, std::max(size, 0)));
  return Scatter(list, node.input(0), node.input(1));
}

Status EvalScatterInto(OpContext& node) {
  ASSIGN_OR_RETURN(MutableTensorList list, MutableTensorList::TakeInput(node));
  return Scatter(list, node.input(1), node.input(2));
}

constexpr Operator kListOperators[] = {
    ops::ListOperator("EmptyTensorList", {2}, ops::PrepareListOutput, EvalEmpty),
    ops::ListOperator("TensorListGather", {3}, ops::PrepareTensorOutput, EvalGather),
    ops::ListOperator("TensorListResize", {2}, ops::PrepareListOutput, EvalResize),
    ops::ListOperator("TensorListScatterIntoExistingList", {3}, ops::PrepareListOutput,
                      EvalScatterInto),
    ops::ListOperator("TensorListScatterV2", {4}, ops::PrepareListOutput, EvalScatter),
};

}  // namespace

std::span<const Operator> ListOperators() { return kListOperators; }

}  // namespace darter::flex
