// The TensorList custom operators. An item that was never set reads as zeros.

#include <algorithm>

#include "exec/services.h"
#include "ops/control/list_items.h"
#include "ops/layout/outputs.h"

namespace darter::ops {
namespace {

// The shape on which the list and the hint agree. The items that are set must agree too, if
// `ask_items` or if it is not complete without them.
Result<Shape> CommonShape(const TensorList& list, const Tensor& hint, bool ask_items) {
  ASSIGN_OR_RETURN(PartialShape shape, PartialShape::From(hint));
  RETURN_IF_ERROR(shape.Merge(list.element_shape()));
  for (int32_t i = 0; i < list.size() && (ask_items || !shape.is_complete()); ++i) {
    ASSIGN_OR_RETURN(const Tensor item, list.At(i));
    if (item.data != nullptr) RETURN_IF_ERROR(shape.Merge(PartialShape::Exactly(item.shape)));
  }
  REQUIRE(shape.is_complete(), "nothing tells the whole shape of an item that was never set");
  return shape.extents;
}

Status Get(OpContext& node, const TensorList& list, int32_t index, const Tensor& hint, int output) {
  RETURN_IF_ERROR(RequireType(node.output(output), list.type(), "the item"));
  ASSIGN_OR_RETURN(Tensor item, list.At(index));
  if (item.data == nullptr) {
    ASSIGN_OR_RETURN(item.shape, CommonShape(list, hint, /*ask_items=*/false));
  }
  RETURN_IF_ERROR(node.SetShape(output, item.shape));
  CopyOrZero(node.output(output).raw().data(), item, node.output(output).bytes);
  return {};
}

// The custom options are one byte: the type of the items.
Status EvalReserve(OpContext& node) {
  const std::span<const uint8_t> options = node.custom_options();
  REQUIRE(!options.empty() && options[0] < kNumDTypes, "its options must give the type of an item");
  ASSIGN_OR_RETURN(const PartialShape shape, PartialShape::From(node.input(0)));
  ASSIGN_OR_RETURN(const int32_t size, ScalarOf(node.input(1), "the number of items"));
  return MutableTensorList::Create(node, static_cast<DType>(options[0]), shape, size).status();
}

Status EvalFromTensor(OpContext& node) {
  const Tensor& rows = node.input(0);
  REQUIRE(rows.rank() >= 1, "a scalar has no rows to make a list of");
  ASSIGN_OR_RETURN(const PartialShape shape, PartialShape::From(node.input(1)));
  ASSIGN_OR_RETURN(MutableTensorList list,
                   MutableTensorList::Create(node, rows.type, shape, rows.dim(0)));
  Tensor row{.type = rows.type, .shape = rows.shape.slice(1, rows.rank())};
  row.bytes = row.elements() * ElementBytes(row);
  for (int32_t i = 0; i < list.size(); ++i) {
    row.data = static_cast<std::byte*>(rows.data) + i * row.bytes;
    RETURN_IF_ERROR(Put(list, i, row));
  }
  return {};
}

Status EvalStack(OpContext& node) {
  ASSIGN_OR_RETURN(const TensorList list, TensorList::Open(node.input(0)));
  RETURN_IF_ERROR(RequireType(node.output(0), list.type(), "the output"));
  ASSIGN_OR_RETURN(const Shape row, CommonShape(list, node.input(1), /*ask_items=*/true));
  ASSIGN_OR_RETURN(const Shape shape, JoinShapes({list.size()}, row));
  RETURN_IF_ERROR(node.SetShape(0, shape));
  const size_t bytes = row.elements() * ElementBytes(node.output(0));
  for (int32_t i = 0; i < list.size(); ++i) {
    ASSIGN_OR_RETURN(const Tensor item, list.At(i));
    CopyOrZero(node.output(0).raw().data() + i * bytes, item, bytes);
  }
  return {};
}

// An index past the end lengthens the list.
Status EvalSetItem(OpContext& node) {
  ASSIGN_OR_RETURN(const int32_t index, ScalarOf(node.input(1), "the index"));
  ASSIGN_OR_RETURN(MutableTensorList list, MutableTensorList::TakeInput(node));
  if (index >= list.size()) RETURN_IF_ERROR(list.Resize(int64_t{index} + 1));
  return Put(list, index, node.input(2));
}

Status EvalGetItem(OpContext& node) {
  ASSIGN_OR_RETURN(const TensorList list, TensorList::Open(node.input(0)));
  ASSIGN_OR_RETURN(const int32_t index, ScalarOf(node.input(1), "the index"));
  return Get(node, list, index, node.input(2), 0);
}

Status EvalPushBack(OpContext& node) {
  ASSIGN_OR_RETURN(MutableTensorList list, MutableTensorList::TakeInput(node));
  RETURN_IF_ERROR(list.Resize(list.size() + 1));
  return Put(list, list.size() - 1, node.input(1));
}

Status EvalPopBack(OpContext& node) {
  RETURN_IF_ERROR(Ints::Of(node.input(1), "the element shape").status());
  ASSIGN_OR_RETURN(MutableTensorList list, MutableTensorList::TakeInput(node));
  REQUIRE(list.size() > 0, "the list is empty");
  RETURN_IF_ERROR(Get(node, list, list.size() - 1, node.input(1), 1));
  return list.Resize(list.size() - 1);
}

Status PrepareLength(OpContext& node) {
  RETURN_IF_ERROR(RequireType(node.output(0), DType::kInt32, "the length"));
  return node.SetShape(0, {});
}

Status EvalLength(OpContext& node) {
  ASSIGN_OR_RETURN(const TensorList list, TensorList::Open(node.input(0)));
  node.output(0).flat<int32_t>()[0] = list.size();
  return {};
}

Status EvalElementShape(OpContext& node) {
  ASSIGN_OR_RETURN(const TensorList list, TensorList::Open(node.input(0)));
  RETURN_IF_ERROR(RequireType(node.output(0), DType::kInt32, "the element shape"));
  const PartialShape& shape = list.element_shape();
  RETURN_IF_ERROR(node.SetShape(0, shape.has_rank != 0 ? Shape{shape.extents.rank()} : Shape()));
  std::ranges::copy(shape.has_rank != 0 ? shape.extents : Shape{-1},
                    node.output(0).flat<int32_t>().begin());
  return {};
}

Status EvalZerosLike(OpContext& node) {
  ASSIGN_OR_RETURN(MutableTensorList list, MutableTensorList::TakeInput(node));
  for (int32_t i = 0; i < list.size(); ++i) {
    ASSIGN_OR_RETURN(Tensor item, list.At(i));
    std::ranges::fill(item.raw(), std::byte{0});
  }
  return {};
}

Status AddTo(MutableTensorList& sums, int32_t index, const Tensor& term) {
  ASSIGN_OR_RETURN(Tensor sum, sums.At(index));
  if (sum.data == nullptr) return Put(sums, index, term);
  RETURN_IF_ERROR(RequireShape(term, sum.shape, "each term of a sum"));
  return TypeList<float, int32_t>::Visit(sum.type, [&]<typename T>(T) {
    using Wide = std::conditional_t<std::is_integral_v<T>, int64_t, T>;
    const std::span<T> total = sum.flat<T>();
    std::ranges::transform(total, term.flat<T>(), total.begin(),
                           [](Wide a, Wide b) { return static_cast<T>(a + b); });
  });
}

Status EvalAddN(OpContext& node) {
  ASSIGN_OR_RETURN(const TensorList first, TensorList::Open(node.input(0)));
  PartialShape shape;
  for (int input = 0; input < node.num_inputs(); ++input) {
    ASSIGN_OR_RETURN(const TensorList terms, TensorList::Open(node.input(input)));
    REQUIRE(terms.type() == first.type() && terms.size() == first.size(),
            "a list of {} {} items cannot be added to one of {} {} items", terms.size(),
            terms.type(), first.size(), first.type());
    RETURN_IF_ERROR(shape.Merge(terms.element_shape()));
  }
  ASSIGN_OR_RETURN(MutableTensorList sums,
                   MutableTensorList::Create(node, first.type(), shape, first.size()));
  for (int input = 0; input < node.num_inputs(); ++input) {
    const TensorList terms = *TensorList::Open(node.input(input));
    for (int32_t i = 0; i < terms.size(); ++i) {
      ASSIGN_OR_RETURN(const Tensor term, terms.At(i));
      if (term.data != nullptr) RETURN_IF_ERROR(AddTo(sums, i, term));
    }
  }
  return {};
}

}  // namespace

extern const Operator kTensorListReserve =
    ListOperator("TensorListReserve", {2}, PrepareListOutput, EvalReserve);
extern const Operator kTensorListFromTensor =
    ListOperator("TensorListFromTensor", {2}, PrepareListOutput, EvalFromTensor);
extern const Operator kTensorListStack =
    ListOperator("TensorListStack", {2}, PrepareTensorOutput, EvalStack);
extern const Operator kTensorListSetItem =
    ListOperator("TensorListSetItem", {3}, PrepareListOutput, EvalSetItem);
extern const Operator kTensorListGetItem =
    ListOperator("TensorListGetItem", {3}, PrepareTensorOutput, EvalGetItem);
extern const Operator kTensorListPushBack =
    ListOperator("TensorListPushBack", {2}, PrepareListOutput, EvalPushBack);
extern const Operator kTensorListPopBack =
    ListOperator("TensorListPopBack", {2}, PrepareListOutput, EvalPopBack, 2);
extern const Operator kTensorListLength =
    ListOperator("TensorListLength", {1}, PrepareLength, EvalLength);
extern const Operator kTensorListElementShape =
    ListOperator("TensorListElementShape", {1}, PrepareTensorOutput, EvalElementShape);
extern const Operator kVariantZerosLike =
    ListOperator("VariantZerosLike", {1}, PrepareListOutput, EvalZerosLike);
extern const Operator kVariantAddN =
    ListOperator("VariantAddN", {2, Arity::kAny}, PrepareListOutput, EvalAddN);

}  // namespace darter::ops
