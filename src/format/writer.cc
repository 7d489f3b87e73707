#include "format/writer.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "base/out_of_memory.h"
#include "darter/model.h"
#include "format/option_fields.h"
#include "format/schema.h"
#include "format/table_writer.h"

namespace darter {
namespace {

constexpr size_t kDataAlignment = 16;
// Leaves the rest of a FlatBuffer's 2 GiB to the tables.
constexpr uint64_t kMostDataInside = uint64_t{3} << 29;

uint64_t Padded(uint64_t size) {
  return (size + kDataAlignment - 1) / kDataAlignment * kDataAlignment;
}

class Writer {
 public:
  // With DataPlacement::kAfter, the data starts `data_start` bytes into the file.
  Writer(const Graph& graph, DataPlacement placement, uint64_t data_start)
      : placement_(placement), data_start_(data_start) {
    buffers_.push_back(Table().Finish());
    builder_.Finish(WriteModel(graph), schema::kIdentifier.data());
  }

  uint64_t flatbuffer_size() const { return builder_.GetSize(); }
  uint64_t data_size() const { return data_size_; }

  std::vector<std::byte> File() const {
    std::vector<std::byte> file(std::max(flatbuffer_size(), data_start_ + data_size_));
    std::ranges::copy(std::as_bytes(std::span(builder_.GetBufferPointer(), flatbuffer_size())),
                      file.begin());
    for (const auto& [offset, bytes] : data_) std::ranges::copy(bytes, file.data() + offset);
    return file;
  }

 private:
  TableWriter Table() { return TableWriter(builder_); }

  template <typename Items, typename Write>
  std::vector<TableOffset> Each(const Items& items, Write write) {
    std::vector<TableOffset> tables;
    tables.reserve(items.size());
    for (const auto& item : items) tables.push_back((this->*write)(item));
    return tables;
  }

  void AddBlob(TableWriter& table, std::span<const std::byte> bytes, int vector_slot,
               int offset_slot, int size_slot) {
    if (bytes.empty()) return;
    if (placement_ == DataPlacement::kInside) {
      table.Add(vector_slot, bytes, kDataAlignment);
      return;
    }
    const uint64_t offset = data_start_ + data_size_;
    table.Add(offset_slot, offset).Add(size_slot, uint64_t{bytes.size()});
    data_.emplace_back(offset, bytes);
    data_size_ += Padded(bytes.size());
  }

  uint32_t BufferIndex(std::span<const std::byte> bytes) {
    using enum schema::buffer::Slot;
    if (bytes.data() == nullptr || bytes.empty()) return 0;
    const auto [entry, is_new] = buffer_indices_.try_emplace(
        {bytes.data(), bytes.size()}, static_cast<uint32_t>(buffers_.size()));
    if (is_new) {
      TableWriter table = Table();
      AddBlob(table, bytes, kData, kOffset, kSize);
      buffers_.push_back(table.Finish());
    }
    return entry->second;
  }

  uint32_t CodeIndex(const Node& node) {
    using enum schema::operator_code::Slot;
    // LiteRT has no version 1 of this operator.
    const int32_t version = std::max(node.version, node.code == OpCode::kBroadcastTo ? 2 : 1);
    const auto [entry, is_new] = code_indices_.try_emplace({node.code, node.custom_name, version},
                                                           static_cast<uint32_t>(codes_.size()));
    if (is_new) {
      const auto code = static_cast<int32_t>(node.code);
      TableWriter table = Table();
      table.Add(kNarrowCode, static_cast<int8_t>(std::min(code, schema::kLargestNarrowCode)));
      if (node.code == OpCode::kCustom) table.Add(kCustomName, node.custom_name);
      codes_.push_back(table.Add(kVersion, version).Add(kCode, code).Finish());
    }
    return entry->second;
  }

  TableOffset WriteBlocks(const TensorInfo& info) {
    using enum schema::blockwise::Slot;
    const BlockQuantization& blocks = *info.tensor.quantization.blocks;
    TableWriter table = Table();
    table.Add(kScales, info.block_scales).Add(kZeroPoints, info.block_zero_points);
    if (blocks.given_by_size) return table.Add(kBlockSize, blocks.shape.back()).Finish();
    return table.Add(kBlockShape, std::span<const int32_t>(blocks.shape)).Finish();
  }

  TableOffset WriteQuantization(const TensorInfo& info) {
    using enum schema::quantization::Slot;
    const Quantization& quantization = info.tensor.quantization;
    if (quantization.blocks != nullptr) {
      const TableOffset blocks = WriteBlocks(info);
      return Table()
          .Add(kDetailsTag, schema::quantization::kBlockwise)
          .Add(kDetails, blocks)
          .Finish();
    }
    if (quantization.empty()) return {};
    return Table()
        .Add(kScales, quantization.scales)
        .Add(kZeroPoints, quantization.zero_points)
        .Add(kAxis, quantization.axis)
        .Finish();
  }

  TableOffset WriteSparseAxis(const Sparsity::Axis& axis) {
    using enum schema::sparse_axis::Slot;
    using enum schema::index_list::Slot;
    using enum schema::index_list::Tag;
    TableWriter table = Table();
    table.Add(kDenseSize, axis.dense_size);
    if (axis.segments.empty()) return table.Finish();
    table.Add(kSegmentsTag, kInt32).Add(kSegments, Table().Add(kValues, axis.segments).Finish());
    table.Add(kIndicesTag, kInt32).Add(kIndices, Table().Add(kValues, axis.indices).Finish());
    return table.Add(kIsSparse, true).Finish();
  }

  TableOffset WriteSparsity(const Sparsity& sparsity) {
    using enum schema::sparsity::Slot;
    return Table()
        .Add(kTraversalOrder, sparsity.traversal_order)
        .Add(kBlockMap, sparsity.block_map)
        .Add(kAxes, Each(sparsity.axes, &Writer::WriteSparseAxis))
        .Finish();
  }

  TableOffset WriteTensor(const TensorInfo& info) {
    using enum schema::tensor::Slot;
    const Tensor& tensor = info.tensor;
    TableWriter table = Table();
    table.Add(kShape, tensor.shape.span()).Add(kName, info.name);
    if (info.shape_signature != tensor.shape) {
      table.Add(kShapeSignature, info.shape_signature.span());
    }
    if (info.sparsity != nullptr) table.Add(kSparsity, WriteSparsity(*info.sparsity));
    if (info.is_constant()) table.Add(kBuffer, BufferIndex(tensor.raw()));
    return table.Add(kQuantization, WriteQuantization(info))
        .Add(kType, tensor.type)
        .Add(kIsVariable, info.is_variable)
        .Add(kHasRank, true)
        .Finish();
  }

  TableOffset WriteOptions(const Options& options) {
    TableWriter table = Table();
    VisitFields(options.tag(), options, [&](int slot, auto field) { table.Add(slot, field); });
    return table.Finish();
  }

  TableOffset WriteNode(const Node& node) {
    using enum schema::node::Slot;
    TableWriter table = Table();
    table.Add(kOperatorCode, CodeIndex(node)).Add(kInputs, node.inputs).Add(kOutputs, node.outputs);
    if (!node.intermediates.empty()) table.Add(kIntermediates, node.intermediates);
    AddBlob(table, std::as_bytes(node.custom_options), kCustomOptions, kCustomOptionsOffset,
            kCustomOptionsSize);
    if (const int tag = node.options.tag(); tag != 0) {
      const bool second = tag >= schema::kSecondUnion;
      table.Add(second ? kSecondOptions : kOptions, WriteOptions(node.options));
      table.Add(second ? kSecondOptionsTag : kOptionsTag,
                static_cast<uint8_t>(tag % schema::kSecondUnion));
    }
    return table.Finish();
  }

  TableOffset WriteSubgraph(const Subgraph& subgraph) {
    using enum schema::subgraph::Slot;
    return Table()
        .Add(kTensors, Each(subgraph.tensors, &Writer::WriteTensor))
        .Add(kInputs, subgraph.inputs)
        .Add(kOutputs, subgraph.outputs)
        .Add(kNodes, Each(subgraph.nodes, &Writer::WriteNode))
        .Add(kName, subgraph.name)
        .Finish();
  }

  TableOffset WritePort(const Signature::Port& port) {
    using enum schema::port::Slot;
    return Table().Add(kName, port.name).Add(kTensor, port.tensor).Finish();
  }

  TableOffset WriteSignature(const Signature& signature) {
    using enum schema::signature::Slot;
    return Table()
        .Add(kInputs, Each(signature.inputs, &Writer::WritePort))
        .Add(kOutputs, Each(signature.outputs, &Writer::WritePort))
        .Add(kKey, signature.key)
        .Add(kSubgraph, signature.subgraph)
        .Finish();
  }

  TableOffset WriteMetadata(const Metadata& metadata) {
    using enum schema::metadata::Slot;
    return Table().Add(kName, metadata.name).Add(kBuffer, BufferIndex(metadata.bytes)).Finish();
  }

  TableOffset WriteModel(const Graph& graph) {
    using enum schema::model::Slot;
    // A FlatBuffer is built backwards. With the data first, the tables share a few pages.
    for (const Subgraph& subgraph : graph.subgraphs) {
      for (const TensorInfo& info : subgraph.tensors) {
        if (info.is_constant()) BufferIndex(info.tensor.raw());
      }
    }
    TableWriter table = Table();
    table.Add(kVersion, schema::kVersion)
        .Add(kMetadata, Each(graph.metadata, &Writer::WriteMetadata))
        .Add(kSubgraphs, Each(graph.subgraphs, &Writer::WriteSubgraph))
        .Add(kSignatures, Each(graph.signatures, &Writer::WriteSignature))
        .Add(kDescription, graph.description);
    return table.Add(kOperatorCodes, codes_).Add(kBuffers, buffers_).Finish();
  }

  DataPlacement placement_;
  uint64_t data_start_;
  uint64_t data_size_ = 0;
  std::vector<std::pair<uint64_t, std::span<const std::byte>>> data_;
  flatbuffers::FlatBufferBuilder builder_;
  std::vector<TableOffset> buffers_;
  std::vector<TableOffset> codes_;
  std::map<std::pair<const std::byte*, size_t>, uint32_t> buffer_indices_;
  std::map<std::tuple<OpCode, std::string_view, int32_t>, uint32_t> code_indices_;
};

}  // namespace

std::vector<std::byte> WriteTflite(const Graph& graph, DataPlacement placement) {
  if (placement == DataPlacement::kInside) return Writer(graph, placement, 0).File();
  // Offsets have a fixed width, so a first pass shows where the data will start.
  const uint64_t data_start = Padded(Writer(graph, placement, 0).flatbuffer_size());
  return Writer(graph, placement, data_start).File();
}

Result<std::vector<std::byte>> WriteTflite(const Graph& graph) {
  return CatchOutOfMemory([&]() -> Result<std::vector<std::byte>> {
    const Writer measured(graph, DataPlacement::kAfter, 0);
    const bool fits = measured.flatbuffer_size() + measured.data_size() <= kMostDataInside;
    return WriteTflite(graph, fits ? DataPlacement::kInside : DataPlacement::kAfter);
  });
}

}  // namespace darter
