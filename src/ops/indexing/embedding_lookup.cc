// EMBEDDING_LOOKUP picks rows of a table. It dequantizes them when the table holds integers and the
// output floats.

#include "ops/indexing/picks.h"
#include "ops/layout/outputs.h"

namespace darter::ops {
namespace {

using RealTypes = TypeList<float, Float16>;

Status CheckQuantizedTable(const Tensor& table, DType output_type) {
  constexpr TypeSet kTypes = {DType::kInt8, DType::kUInt8, DType::kInt4, DType::kInt2};
  REQUIRE(kTypes.contains(table.type) && RealTypes::kSet.contains(output_type),
          "a table of {} cannot give an output of {}", table.type, output_type);
  const Quantization& quantization = table.quantization;
  if (quantization.blocks.block_size > 0) return {};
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

float BlockScale(const BlockQuantization& blocks, int64_t block) {
  return blocks.scale_type == DType::kFloat16
             ? static_cast<float>(static_cast<const Float16*>(blocks.scales)[block])
             : static_cast<const float*>(blocks.scales)[block];
}

template <typename Real, typename Stored>
void DequantizeRows(const Tensor& table, const Stored& stored, std::span<const int64_t> starts,
                    int64_t width, Real* output) {
  const Quantization& quantization = table.quantization;
  const bool by_blocks = quantization.blocks.block_size > 0;
  const int64_t group_size = by_blocks ? quantization.blocks.block_size : width;
  for (const int64_t start : starts) {
    for (int64_t first = start; first < start + width; first += group_size) {
      const int64_t group = first / group_size;
      const float scale =
          by_blocks ? BlockScale(quantization.blocks, group) : quantization.scale(group);
      const auto zero = static_cast<float>(by_blocks ? 0 : quantization.zero_point(group));
      for (int64_t i = first; i < first + group_size; ++i) {
        *output++ = Real((static_cast<float>(stored[i]) - zero) * scale);
      }
    }
  }
}

Status Eval(OpContext& node) {
  const Tensor& ids = node.input(0);
  const Tensor& table = node.input(1);
  Tensor& output = node.output(0);
  const int64_t width = table.shape.elements(1, table.rank());
  ASSIGN_OR_RETURN(const auto starts, OffsetsOfIndices(node, ids, ids.elements(), table.shape, 1));
  if (output.type == table.type) return CopyPicks(node, table, {.starts = starts, .run = width});
  return RealTypes::Visit(output.type, [&]<typename Real>(Real /*tag*/) {
    Real* values = output.view<Real>().data();
    if (BitsOf(table.type) < 8) {
      DequantizeRows(table, SubByteView(table), starts, width, values);
    } else {
      // Early converters labelled their signed tables uint8.
      DequantizeRows(table, static_cast<const int8_t*>(table.data), starts, width, values);
    }
  });
}

}  // namespace

extern const Operator kEmbeddingLookup = {.code = OpCode::kEmbeddingLookup,
                                          .inputs = {2},
                                          .types = kFixedSizeTypes | TypeSet{DType::kInt2},
                                          .typed_input = 1,
                                          .prepare = Prepare,
                                          .eval = Eval};

}  // namespace darter::ops
