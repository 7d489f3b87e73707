// Tables from int64 to string and from string to int64, filled once. A table is a string tensor of
// (key, value) rows, sorted by key, in which an integer is its eight bytes.

#include <algorithm>
#include <numeric>

#include "ops/control/handles.h"

namespace darter::ops {
namespace {

constexpr TypeSet kKeyTypes = {DType::kInt64, DType::kString};

Result<ResourceKind> KindOf(DType key, DType value) {
  if (key == DType::kInt64 && value == DType::kString) return ResourceKind::kIntToStringTable;
  if (key == DType::kString && value == DType::kInt64) return ResourceKind::kStringToIntTable;
  return Unsupported("a table maps int64 to string or string to int64, not {} to {}", key, value);
}

std::string_view BytesAt(const Tensor& tensor, int64_t i) {
  if (tensor.type == DType::kString) return StringsView(tensor)[i];
  return {static_cast<const char*>(tensor.data) + i * sizeof(int64_t), sizeof(int64_t)};
}

std::string_view Find(const StringsView& table, std::string_view key, std::string_view otherwise) {
  int64_t low = 0;
  int64_t high = table.size() / 2;
  while (low < high) {
    const int64_t middle = std::midpoint(low, high - 1);
    const int order = table[2 * middle].compare(key);
    if (order == 0) return table[2 * middle + 1];
    if (order < 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return otherwise;
}

Status PrepareTable(OpContext& node) {
  const auto options = node.options<HashtableOptions>();
  ASSIGN_OR_RETURN(const ResourceKind kind, KindOf(options.key_type, options.value_type));
  return PrepareHandle(node, {.kind = kind, .number = options.table_id}, {1});
}

// For both FIND and IMPORT, input 1 has keys and input 2 values.
Status PrepareAccess(OpContext& node) {
  RETURN_IF_ERROR(RequireHandle(node));
  ASSIGN_OR_RETURN(const ResourceKind kind, KindOf(node.input(1).type, node.input(2).type));
  return node.SetParams(kind);
}

Status PrepareImport(OpContext& node) {
  RETURN_IF_ERROR(PrepareAccess(node));
  RETURN_IF_ERROR(RequireShape(node.input(2), node.input(1).shape, "the values"));
  RETURN_IF_ERROR(StringsWriter::BytesFor(2 * node.input(1).elements(), 0).status());
  return node.RequestScratch(node.input(1).elements() * sizeof(int32_t));
}

// The first import into a table is the only one, and the first of equal keys counts.
Status EvalImport(OpContext& node) {
  ASSIGN_OR_RETURN(Tensor * table, ResourceOf(node, node.params<ResourceKind>()));
  if (table->data != nullptr) return {};
  const Tensor& keys = node.input(1);
  const Tensor& values = node.input(2);
  std::span<int32_t> rows(node.scratch<int32_t>(), keys.elements());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::sort(rows, {}, [&](int32_t row) { return std::pair(BytesAt(keys, row), row); });
  const auto key_of = [&](int32_t row) { return BytesAt(keys, row); };
  rows = rows.first(rows.size() - std::ranges::unique(rows, {}, key_of).size());

  int64_t characters = 0;
  for (const int32_t row : rows) {
    characters += std::ssize(BytesAt(keys, row)) + std::ssize(BytesAt(values, row));
  }
  ASSIGN_OR_RETURN(const size_t bytes, StringsWriter::BytesFor(2 * std::ssize(rows), characters));
  RETURN_IF_ERROR(node.services().MakeWritable(*table, bytes));
  table->type = DType::kString;
  table->shape = {static_cast<int32_t>(rows.size()), 2};
  StringsWriter writer(table->data, table->elements());
  for (const int32_t row : rows) {
    writer.Append(BytesAt(keys, row));
    writer.Append(BytesAt(values, row));
  }
  return {};
}

Status PrepareFind(OpContext& node) {
  RETURN_IF_ERROR(PrepareAccess(node));
  REQUIRE(node.input(2).elements() >= 1, "the default value may not be empty");
  return SetMovedShape(node, 0, node.input(2), node.input(1).shape);
}

Status EvalFind(OpContext& node) {
  ASSIGN_OR_RETURN(const Tensor* table, ResourceOf(node, node.params<ResourceKind>()));
  REQUIRE(table->data, "the table is searched before anything is imported into it");
  const StringsView rows(*table);
  const Tensor& keys = node.input(1);
  const std::string_view otherwise = BytesAt(node.input(2), 0);
  const auto list = [&](auto emit) {
    for (int64_t i = 0; i < keys.elements(); ++i) emit(Find(rows, BytesAt(keys, i), otherwise));
  };
  if (node.output(0).type == DType::kString) return WriteStrings(node, 0, keys.shape, list);
  char* next = static_cast<char*>(node.output(0).data);
  list([&](std::string_view value) {
    value.copy(next, sizeof(int64_t));
    next += sizeof(int64_t);
  });
  return {};
}

Status PrepareSize(OpContext& node) {
  RETURN_IF_ERROR(RequireHandle(node));
  return node.SetShape(0, {1});
}

Status EvalSize(OpContext& node) {
  Result<Tensor*> table = ResourceOf(node, ResourceKind::kStringToIntTable);
  if (!table.ok()) table = ResourceOf(node, ResourceKind::kIntToStringTable);
  RETURN_IF_ERROR(table.status());
  node.output(0).flat<int64_t>()[0] = (*table)->data == nullptr ? 0 : (*table)->elements() / 2;
  return {};
}

}  // namespace

extern const Operator kHashtable = {.code = OpCode::kHashtable,
                                    .inputs = {0},
                                    .types = {DType::kResource},
                                    .typed_input = -1,
                                    .traits = {OpTrait::kSideEffects},
                                    .prepare = PrepareTable,
                                    .eval = EvalHandle};

extern const Operator kHashtableImport = {.code = OpCode::kHashtableImport,
                                          .inputs = {3},
                                          .outputs = {0},
                                          .types = kKeyTypes,
                                          .typed_input = 1,
                                          .traits = {OpTrait::kSizedInEval, OpTrait::kSideEffects},
                                          .prepare = PrepareImport,
                                          .eval = EvalImport};

extern const Operator kHashtableFind = {.code = OpCode::kHashtableFind,
                                        .inputs = {3},
                                        .types = kKeyTypes,
                                        .typed_input = 1,
                                        .traits = {OpTrait::kSideEffects},
                                        .prepare = PrepareFind,
                                        .eval = EvalFind};

extern const Operator kHashtableSize = {.code = OpCode::kHashtableSize,
                                        .types = {DType::kInt64},
                                        .typed_input = -1,
                                        .traits = {OpTrait::kSideEffects},
                                        .prepare = PrepareSize,
                                        .eval = EvalSize};

}  // namespace darter::ops
