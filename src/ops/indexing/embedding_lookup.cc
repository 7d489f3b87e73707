// EMBEDDING_LOOKUP picks rows of a table. It dequantizes them when the table holds integers and the
// output floats.

#include "ops/indexing/picks.h"
#include "ops/layout/outputs.h"
#include "ops/scaled_runs.h"

namespace darter::ops {
namespace {

Status CheckQuantizedTable(const Tensor& table, DType output_type) {
  REQUIRE(kScaledTypes.contains(table.type) && kUnscaledTypes.contains(output_type),
          "a table of {} cannot give an output of {}", table.type, output_type);
  const Quantization& quantization = table.quantization;
  if (quantization.blocks != nullptr) return RequireBlocksFit(table);
  REQUIRE(!quantization.empty(), "a table of {} needs a scale to give floats", table.type);
  REQUIRE(!quantization.per_channel() ||
              (quantization.axis == 0 && std::ssize(quantization.scales) == table.dim(0)),
          "the table must have one scale, or one for each of its {} rows", table.dim(0));
  REQUIRE(table.type != DType::kUInt8 || quantization.zero_point() == 0,
          "a uint8 table must have zero point 0, not {}", quantization.zero_point());
  return {};
}

Status Prepare(OpContext& node) {
  const Tensor& ids = node.input(0);
  const Tensor& table = node.input(1);
  const DType output_type = node.output(0).type;
  RETURN_IF_ERROR(RequireRank(ids, 1, "the ids"));
  REQUIRE(table.rank() >= 2, "the table must have at least two axes, not shape {}", table.shape);
  if (output_type != table.type) RETURN_IF_ERROR(CheckQuantizedTable(table, output_type));
  RETURN_IF_ERROR(PrepareOffsets(node, ids, ids.elements()));
  Shape shape = table.shape;
  shape[0] = ids.dim(0);
  return node.SetShape(0, shape);
}

Status Eval(OpContext& node) {
  const Tensor& ids = node.input(0);
  const Tensor& table = node.input(1);
  Tensor& output = node.output(0);
  const int64_t width = table.shape.elements(1, table.rank());
  ASSIGN_OR_RETURN(const auto starts, OffsetsOfIndices(node, ids, ids.elements(), table.shape, 1));
  if (output.type == table.type) return CopyPicks(node, table, {.starts = starts, .run = width});
  Tensor stored = table;
  // Early converters labelled their signed tables uint8.
  if (table.type == DType::kUInt8 && table.quantization.blocks == nullptr) {
    stored.type = DType::kInt8;
  }
  for (int64_t row = 0; row < std::ssize(starts); ++row) {
    Dequantize(stored, starts[row], width, output, row * width);
  }
  return {};
}

}  // namespace

extern const Operator kEmbeddingLookup = {.code = OpCode::kEmbeddingLookup,
                                          .inputs = {2},
                                          .types = kFixedSizeTypes,
                                          .typed_input = 1,
                                          .prepare = Prepare,
                                          .eval = Eval};

}  // namespace darter::ops
