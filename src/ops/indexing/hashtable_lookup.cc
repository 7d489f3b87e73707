// HASHTABLE_LOOKUP finds keys in a sorted list, and gives their rows of a table and whether each
// was found. A missing key gives zeros or an empty string.

#include <algorithm>
#include <optional>

#include "ops/layout/outputs.h"

namespace darter::ops {
namespace {

Status Prepare(OpContext& node) {
  const Tensor& wanted = node.input(0);
  const Tensor& keys = node.input(1);
  const Tensor& table = node.input(2);
  RETURN_IF_ERROR(RequireType(wanted, DType::kInt32, "the lookups"));
  RETURN_IF_ERROR(RequireRank(wanted, 1, "the lookups"));
  REQUIRE(table.rank() >= 1, "the table must not be a scalar");
  RETURN_IF_ERROR(RequireType(keys, DType::kInt32, "the keys"));
  RETURN_IF_ERROR(RequireShape(keys, {table.dim(0)}, "the keys"));
  RETURN_IF_ERROR(RequireType(node.output(1), DType::kUInt8, "the hits"));
  Shape shape = table.shape;
  shape[0] = wanted.dim(0);
  RETURN_IF_ERROR(SetMovedShape(node, 0, table, shape));
  return node.SetShape(1, wanted.shape);
}

std::optional<int64_t> RowOf(int32_t key, std::span<const int32_t> keys) {
  const auto found = std::ranges::lower_bound(keys, key);
  if (found == keys.end() || *found != key) return std::nullopt;
  return found - keys.begin();
}

Status Eval(OpContext& node) {
  const std::span<const int32_t> wanted = node.input(0).flat<int32_t>();
  const std::span<const int32_t> keys = node.input(1).flat<int32_t>();
  const Tensor& table = node.input(2);
  Tensor& output = node.output(0);
  const int64_t width = table.shape.elements(1, table.rank());
  if (table.type == DType::kString) {
    const StringsView strings(table);
    RETURN_IF_ERROR(WriteStrings(node, 0, output.shape, [&](auto emit) {
      for (const int32_t key : wanted) {
        const std::optional<int64_t> row = RowOf(key, keys);
        for (int64_t i = 0; i < width; ++i) emit(row ? strings[*row * width + i] : "");
      }
    }));
  }
  const size_t row_bytes = width * ElementBytes(table);
  const std::span<uint8_t> hits = node.output(1).flat<uint8_t>();
  for (size_t i = 0; i < wanted.size(); ++i) {
    const std::optional<int64_t> row = RowOf(wanted[i], keys);
    hits[i] = row ? 1 : 0;
    std::byte* target = output.raw().data() + i * row_bytes;
    if (row) {
      CopyBytes(target, table.raw().data() + *row * row_bytes, row_bytes);
    } else {
      std::fill_n(target, row_bytes, std::byte{0});
    }
  }
  return {};
}

}  // namespace

extern const Operator kHashtableLookup = {.code = OpCode::kHashtableLookup,
                                          .inputs = {3},
                                          .outputs = {2},
                                          .types = kWholeByteTypes | TypeSet{DType::kString},
                                          .typed_input = 2,
                                          .prepare = Prepare,
                                          .eval = Eval};

}  // namespace darter::ops
