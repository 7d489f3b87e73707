#include "format/read_tensors.h"

#include <algorithm>

#include "base/check.h"
#include "format/context.h"
#include "format/rules.h"
#include "format/schema.h"
#include "format/sized_blocks.h"

namespace darter {
namespace {

Status ReadShapes(Source& source, const FlatTable& table, TensorInfo& info) {
  ASSIGN_OR_RETURN(info.tensor.shape,
                   Shape::From(source.Array<int32_t>(table, schema::tensor::kShape)));
  ASSIGN_OR_RETURN(info.tensor.bytes, ByteSize(info.tensor.type, info.tensor.shape));
  info.shape_signature = info.tensor.shape;
  const auto signature = source.Array<int32_t>(table, schema::tensor::kShapeSignature);
  if (std::ssize(signature) == info.tensor.rank()) {
    for (int i = 0; i < info.tensor.rank(); ++i) info.shape_signature[i] = signature[i];
  }
  return {};
}

Status ReadData(Source& source, const FlatTable& table, TensorInfo& info) {
  ASSIGN_OR_RETURN(auto bytes, source.Buffer(table.Scalar<uint32_t>(schema::tensor::kBuffer)));
  if (const auto id = table.Scalar<uint32_t>(schema::tensor::kExternalBuffer); id != 0) {
    REQUIRE(bytes.empty(), "it has data both in the model and in external buffer {}", id);
    ASSIGN_OR_RETURN(bytes, source.ExternalBuffer(id));
  }
  if (bytes.empty()) return {};

  Tensor& tensor = info.tensor;
  const bool is_string = tensor.type == DType::kString;
  // Validation goes through these element by element.
  if (is_string || tensor.type == DType::kBool) source.Spend(bytes.size());
  if (!is_string && info.sparsity == nullptr) {
    bytes = bytes.first(std::min(bytes.size(), tensor.bytes));  // Writers may pad.
  }
  SetConstantData(tensor, source.Aligned(bytes, ConstantAlignment(tensor.type)));
  return {};
}

void ReadAffine(Source& source, const FlatTable& table, Tensor& tensor) {
  using enum schema::quantization::Slot;
  Quantization& quantization = tensor.quantization;
  quantization.scales = source.Array<float>(table, kScales);
  if (quantization.empty()) return;
  quantization.zero_points = source.Array<int64_t>(table, kZeroPoints);
  if (quantization.per_channel() && quantization.zero_points.size() == 1) {
    quantization.zero_points =
        Keep(source.graph(), std::vector(quantization.scales.size(), quantization.zero_points[0]));
  }
  // Early converters gave a bias the axis of its filter.
  quantization.axis = tensor.rank() > 1 ? table.Scalar<int32_t>(kAxis) : 0;
}

Result<Tensor> ConstantAt(const std::vector<TensorInfo>& tensors, int32_t index) {
  REQUIRE(index >= 0 && index < std::ssize(tensors) && tensors[index].is_constant(),
          "its quantization refers to tensor {}, which is not a constant", index);
  return tensors[index].tensor;
}

Status ReadBlockwise(Source& source, const FlatTable& table, const std::vector<TensorInfo>& tensors,
                     TensorInfo& info) {
  using enum schema::blockwise::Slot;
  BlockQuantization blocks;
  ASSIGN_OR_RETURN(blocks.shape, Shape::From(source.Array<int32_t>(table, kBlockShape)));
  const bool by_size = blocks.shape.rank() == 0;
  info.block_scales = table.Scalar<int32_t>(kScales);
  ASSIGN_OR_RETURN(blocks.scales, ConstantAt(tensors, info.block_scales));
  // Writers of the older form leave the field at its default, 0, when there are no zero points.
  if (const auto index = table.Scalar<int32_t>(kZeroPoints); index >= (by_size ? 1 : 0)) {
    ASSIGN_OR_RETURN(const Tensor zero_points, ConstantAt(tensors, index));
    if (source.Spend(zero_points.bytes) &&
        std::ranges::any_of(zero_points.raw(), [](std::byte b) { return b != std::byte{0}; })) {
      info.block_zero_points = index;
      blocks.zero_points = zero_points;
    }
  }
  if (by_size) {
    ASSIGN_OR_RETURN(blocks, SizedBlocks(info.tensor.shape, table.Scalar<int32_t>(kBlockSize),
                                         blocks.scales, blocks.zero_points));
  }
  info.tensor.quantization.blocks = &Keep(source.graph(), blocks);
  return {};
}

Status ReadQuantization(Source& source, const FlatTable& table,
                        const std::vector<TensorInfo>& tensors, TensorInfo& info) {
  using enum schema::quantization::Slot;
  using enum schema::quantization::Details;
  const auto details = table.Scalar<uint8_t>(kDetailsTag);
  if (details == kBlockwise) return ReadBlockwise(source, table.Table(kDetails), tensors, info);
  if (details > kBlockwise) {
    return Unsupported("only per-tensor, per-channel and blockwise quantization are supported");
  }
  ReadAffine(source, table, info.tensor);
  return {};
}

template <typename T>
std::vector<int32_t> Widened(Source& source, const FlatTable& table, int slot) {
  const std::span<const T> values = source.Array<T>(table, slot);
  return {values.begin(), values.end()};
}

Result<std::vector<int32_t>> ReadIndexList(Source& source, uint8_t tag, const FlatTable& table) {
  using enum schema::index_list::Slot;
  using enum schema::index_list::Tag;
  if (tag == kInt32) return Widened<int32_t>(source, table, kValues);
  if (tag == kUInt16) return Widened<uint16_t>(source, table, kValues);
  REQUIRE(tag == kUInt8, "a sparse axis needs segments and indices of a known type, not {}", tag);
  return Widened<uint8_t>(source, table, kValues);
}

Result<Sparsity::Axis> ReadSparseAxis(Source& source, const FlatTable& table) {
  using enum schema::sparse_axis::Slot;
  Sparsity::Axis axis{.dense_size = table.Scalar<int32_t>(kDenseSize)};
  if (!table.Flag(kIsSparse)) return axis;
  ASSIGN_OR_RETURN(axis.segments, ReadIndexList(source, table.Scalar<uint8_t>(kSegmentsTag),
                                                table.Table(kSegments)));
  ASSIGN_OR_RETURN(axis.indices, ReadIndexList(source, table.Scalar<uint8_t>(kIndicesTag),
                                               table.Table(kIndices)));
  REQUIRE(!axis.segments.empty(), "a sparse axis has no segments");
  return axis;
}

Result<const Sparsity*> ReadSparsity(Source& source, const FlatTable& table) {
  using enum schema::sparsity::Slot;
  if (!table.present()) return nullptr;
  Sparsity sparsity{.traversal_order = Widened<int32_t>(source, table, kTraversalOrder),
                    .block_map = Widened<int32_t>(source, table, kBlockMap)};
  const FlatTables axes = table.Tables(kAxes);
  for (size_t i = 0; i < axes.size(); ++i) {
    ASSIGN_OR_RETURN(sparsity.axes.emplace_back(), ReadSparseAxis(source, axes[i]));
  }
  return &Keep(source.graph(), std::move(sparsity));
}

Status ReadTensor(Source& source, const FlatTable& table, TensorInfo& info) {
  using enum schema::tensor::Slot;
  info.name = table.String(kName);
  info.is_variable = table.Flag(kIsVariable);
  ASSIGN_OR_RETURN(info.tensor.type, ReadType(table));
  RETURN_IF_ERROR(ReadShapes(source, table, info));
  ASSIGN_OR_RETURN(info.sparsity, ReadSparsity(source, table.Table(kSparsity)));
  return ReadData(source, table, info);
}

}  // namespace

Result<std::vector<TensorInfo>> ReadTensors(Source& source, const FlatTables& tables) {
  std::vector<TensorInfo> tensors(tables.size());
  for (size_t i = 0; i < tables.size(); ++i) {
    RETURN_IF_ERROR(AtTensor(i, tensors[i], ReadTensor(source, tables[i], tensors[i])));
  }
  // A second pass, since quantization can refer to later tensors.
  for (size_t i = 0; i < tables.size(); ++i) {
    const FlatTable table = tables[i].Table(schema::tensor::kQuantization);
    RETURN_IF_ERROR(AtTensor(i, tensors[i], ReadQuantization(source, table, tensors, tensors[i])));
  }
  return tensors;
}

}  // namespace darter
