// The TensorList operators that TensorFlow has and LiteRT lacks.

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "flex/operators.h"
#include "ops/control/list_items.h"
#include "ops/layout/outputs.h"
#include "ops/table.h"

namespace darter::flex {
namespace {

using ops::MutableTensorList;
using ops::PartialShape;
using ops::TensorList;

// The custom options of every native list operator. TensorListReserve reads the first byte.
struct ListOptions {
  uint8_t item_type = 0;
  PartialShape element_shape{};  // Where that is an attribute.
};

const ListOptions& OptionsOf(const OpContext& node) {
  return *reinterpret_cast<const ListOptions*>(node.custom_options().data());
}

// Its second input, the greatest size, is not enforced.
Status EvalEmpty(OpContext& node) {
  ASSIGN_OR_RETURN(const PartialShape shape, PartialShape::From(node.input(0)));
  const auto type = static_cast<DType>(OptionsOf(node).item_type);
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
  int32_t size = 0;
  if (node.num_inputs() > 3) {
    ASSIGN_OR_RETURN(size, ops::ScalarOf(node.input(3), "the number of items"));
  }
  ASSIGN_OR_RETURN(MutableTensorList list,
                   MutableTensorList::Create(node, node.input(0).type, shape, std::max(size, 0)));
  return Scatter(list, node.input(0), node.input(1));
}

Status EvalScatterInto(OpContext& node) {
  ASSIGN_OR_RETURN(MutableTensorList list, MutableTensorList::TakeInput(node));
  return Scatter(list, node.input(1), node.input(2));
}

Status EvalSetWithinList(OpContext& node) {
  ASSIGN_OR_RETURN(const int32_t index, ops::ScalarOf(node.input(1), "the index"));
  ASSIGN_OR_RETURN(MutableTensorList list, MutableTensorList::TakeInput(node));
  return ops::Put(list, index, node.input(2));
}

Status EvalSplit(OpContext& node) {
  const Tensor& rows = node.input(0);
  REQUIRE(rows.rank() >= 1, "a scalar has no rows to split");
  ASSIGN_OR_RETURN(const PartialShape shape, PartialShape::From(node.input(1)));
  RETURN_IF_ERROR(ops::RequireRank(node.input(2), 1, "the lengths"));
  ASSIGN_OR_RETURN(const ops::Ints lengths, ops::Ints::Of(node.input(2), "the lengths"));
  ASSIGN_OR_RETURN(MutableTensorList list,
                   MutableTensorList::Create(node, rows.type, shape, node.input(2).dim(0)));
  const auto* from = static_cast<const std::byte*>(rows.data);
  int32_t left = rows.dim(0);
  for (int32_t i = 0; i < list.size(); ++i) {
    REQUIRE(lengths[i] >= 0 && lengths[i] <= left, "length {} is {}, but {} rows are left", i,
            lengths[i], left);
    Shape extents = rows.shape;
    extents[0] = static_cast<int32_t>(lengths[i]);
    ASSIGN_OR_RETURN(const Tensor item, list.Set(i, extents));
    ops::CopyBytes(item.data, from, item.bytes);
    from += item.bytes;
    left -= extents[0];
  }
  REQUIRE(left == 0, "the lengths leave {} of {} rows over", left, rows.dim(0));
  return {};
}

// The shape of the items of a list that is concatenated. Their first extents may differ: it gives
// the one that all that are set have, or else the declared one, which may be unknown.
Result<Shape> ConcatenatedItems(const TensorList& list, PartialShape shape) {
  RETURN_IF_ERROR(shape.Merge(list.element_shape()));
  const int32_t declared = shape.extents.rank() >= 1 ? std::exchange(shape.extents[0], -1) : -1;
  std::optional<int32_t> common;
  for (int32_t i = 0; i < list.size(); ++i) {
    ASSIGN_OR_RETURN(Tensor item, list.At(i));
    if (item.data == nullptr) continue;
    REQUIRE(item.rank() >= 1, "item {} is a scalar, which has no rows to concatenate", i);
    const int32_t rows = std::exchange(item.shape[0], -1);
    RETURN_IF_ERROR(shape.Merge(PartialShape::Exactly(item.shape)));
    common = common.value_or(rows) == rows ? rows : -1;
  }
  Shape& extents = shape.extents;
  REQUIRE(
      extents.rank() >= 1 && PartialShape::Exactly(extents.slice(1, extents.rank())).is_complete(),
      "nothing tells the whole shape of a row of the items");
  extents[0] = common && *common >= 0 ? *common : declared;
  return extents;
}

// An item that was never set is zeros, with the rows that `leading` gives it or else the usual
// ones.
Status Concatenate(OpContext& node, const PartialShape& hint, std::span<const int64_t> leading) {
  ASSIGN_OR_RETURN(const TensorList list, TensorList::Open(node.input(0)));
  RETURN_IF_ERROR(ops::RequireType(node.output(0), list.type(), "the output"));
  ASSIGN_OR_RETURN(const Shape items, ConcatenatedItems(list, hint));
  RETURN_IF_ERROR(ops::SetOutput(node, 1, DType::kInt64, {list.size()}));
  const std::span<int64_t> lengths = node.output(1).flat<int64_t>();
  int64_t total = 0;
  for (int32_t i = 0; i < list.size(); ++i) {
    const Tensor item = *list.At(i);
    const int64_t unset_rows = i < std::ssize(leading) ? leading[i] : items[0];
    const int64_t rows = item.data != nullptr ? item.dim(0) : unset_rows;
    REQUIRE(rows >= 0, "nothing tells the number of rows of item {}, which was never set", i);
    ASSIGN_OR_RETURN(lengths[i], ops::CheckedExtent(rows));
    total += lengths[i];
  }
  Shape shape = items;
  ASSIGN_OR_RETURN(shape[0], ops::CheckedExtent(total));
  RETURN_IF_ERROR(node.SetShape(0, shape));
  std::byte* to = node.output(0).raw().data();
  for (int32_t i = 0; total > 0 && i < list.size(); ++i) {
    const size_t bytes = node.output(0).bytes / total * lengths[i];
    ops::CopyOrZero(to, *list.At(i), bytes);
    to += bytes;
  }
  return {};
}

Status EvalConcat(OpContext& node) { return Concatenate(node, OptionsOf(node).element_shape, {}); }

Status EvalConcatV2(OpContext& node) {
  ASSIGN_OR_RETURN(const PartialShape hint, PartialShape::From(node.input(1)));
  RETURN_IF_ERROR(ops::RequireType(node.input(2), DType::kInt64, "the leading extents"));
  return Concatenate(node, hint, node.input(2).flat<int64_t>());
}

Status EvalConcatLists(OpContext& node) {
  ASSIGN_OR_RETURN(const TensorList first, TensorList::Open(node.input(0)));
  ASSIGN_OR_RETURN(const TensorList second, TensorList::Open(node.input(1)));
  REQUIRE(first.type() == second.type(), "a list of {} cannot follow one of {}", second.type(),
          first.type());
  PartialShape shape = first.element_shape();
  RETURN_IF_ERROR(shape.Merge(second.element_shape()));
  ASSIGN_OR_RETURN(MutableTensorList list, MutableTensorList::Create(node, first.type(), shape,
                                                                     first.size() + second.size()));
  for (int32_t i = 0; i < list.size(); ++i) {
    ASSIGN_OR_RETURN(const Tensor item,
                     i < first.size() ? first.At(i) : second.At(i - first.size()));
    if (item.data != nullptr) RETURN_IF_ERROR(ops::Put(list, i, item));
  }
  return {};
}

constexpr Operator kListOperators[] = {
    ops::ListOperator("EmptyTensorList", {2}, ops::PrepareListOutput, EvalEmpty),
    ops::ListOperator("TensorListConcat", {1}, ops::PrepareTensorOutput, EvalConcat, 2),
    ops::ListOperator("TensorListConcatLists", {2}, ops::PrepareListOutput, EvalConcatLists),
    ops::ListOperator("TensorListConcatV2", {3}, ops::PrepareTensorOutput, EvalConcatV2, 2),
    ops::ListOperator("TensorListGather", {3}, ops::PrepareTensorOutput, EvalGather),
    ops::ListOperator("TensorListResize", {2}, ops::PrepareListOutput, EvalResize),
    ops::ListOperator("TensorListScatter", {3}, ops::PrepareListOutput, EvalScatter),
    ops::ListOperator("TensorListScatterIntoExistingList", {3}, ops::PrepareListOutput,
                      EvalScatterInto),
    ops::ListOperator("TensorListScatterV2", {4}, ops::PrepareListOutput, EvalScatter),
    ops::ListOperator("TensorListSetItem", {3}, ops::PrepareListOutput, EvalSetWithinList),
    ops::ListOperator("TensorListSplit", {3}, ops::PrepareListOutput, EvalSplit),
};

const Operator* FindListOperator(const NodeDef& def) {
  const auto literts = [](std::string_view name) {
    return ops::FindOperator(OpCode::kCustom, name);
  };
  if (def.op == "AddN") return literts("VariantAddN");
  if (def.op == "ZerosLike") return literts("VariantZerosLike");
  if (def.op == "TensorListSetItem" && def.Int("resize_if_index_out_of_bounds") != 0)
    return literts(def.op);
  if (def.op == "TensorListElementShape" &&
      def.Int("shape_type") != TensorFlowType(DType::kInt32)) {
    return nullptr;
  }
  const Operator* const op = Lookup(kListOperators, def.op, &Operator::custom_name);
  return op == nullptr && def.op.starts_with("TensorList") ? literts(def.op) : op;
}

std::optional<ListOptions> ListOptionsOf(const NodeDef& def) {
  ListOptions options;
  if (std::optional<std::vector<int64_t>> extents = def.Extents("element_shape")) {
    const Result<PartialShape> shape =
        PartialShape::From({.type = DType::kInt64,
                            .shape = {static_cast<int32_t>(extents->size())},
                            .data = extents->data(),
                            .bytes = extents->size() * sizeof(int64_t)});
    if (!shape.ok()) return std::nullopt;
    options.element_shape = *shape;
  }
  const int64_t items = def.Int("element_dtype", TensorFlowType(DType::kInt32));
  for (; options.item_type < kNumDTypes; ++options.item_type) {
    const auto type = static_cast<DType>(options.item_type);
    if (TensorFlowType(type) == items && ops::kWholeByteTypes.contains(type)) return options;
  }
  return std::nullopt;
}

}  // namespace

std::optional<NativeNode> AsListOperator(const Node& node, const NodeDef& def) {
  const Operator* const op = FindListOperator(def);
  const std::optional<ListOptions> options = ListOptionsOf(def);
  if (op == nullptr || !options) return std::nullopt;
  const auto kept = std::make_shared<const ListOptions>(*options);
  NativeNode native{op, node, kept};
  native.node.custom_options = {reinterpret_cast<const uint8_t*>(kept.get()), sizeof(ListOptions)};
  return native;
}

}  // namespace darter::flex
