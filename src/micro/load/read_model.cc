// Turns the tensors and nodes of an untrusted file into records. What is aligned stays in place.

#include <algorithm>

#include "format/rules.h"
#include "format/schema.h"
#include "micro/load/draft.h"

namespace darter::micro {
namespace {

// Each is a Tensor on the stack while the node runs.
constexpr size_t kMaxOperands = 64;

class Reader {
 public:
  explicit Reader(Draft& draft)
      : draft_(draft),
        model_(draft.file.root()),
        buffers_(model_.Tables(schema::model::kBuffers)),
        codes_(model_.Tables(schema::model::kOperatorCodes)) {}

  Status Read() {
    RETURN_IF_ERROR(CheckVersion(model_));
    const FlatTables& tables = draft_.subgraph_tables = model_.Tables(schema::model::kSubgraphs);
    REQUIRE(tables.size() != 0, "the model has no subgraphs");
    Workspace& workspace = draft_.workspace;
    RETURN_IF_ERROR(workspace.Keep<Header>(1).status());
    ASSIGN_OR_RETURN(const auto subgraphs, workspace.Keep<SubgraphRecord>(tables.size()));
    draft_.header().subgraphs = draft_.ListOf(subgraphs);
    for (size_t i = 0; i < subgraphs.size(); ++i) {
      RETURN_IF_ERROR(ReadSubgraph(tables[i], subgraphs[i]));
    }
    ASSIGN_OR_RETURN(const auto resources, workspace.Keep<ResourceRecord>(resources_));
    draft_.header().resources.first = draft_.PlaceOf(resources.data());
    ASSIGN_OR_RETURN(draft_.resource_names, workspace.Borrow<ResourceName>(resources_));
    return {};
  }

 private:
  Status ReadSubgraph(const FlatTable& table, SubgraphRecord& subgraph) {
    using enum schema::subgraph::Slot;
    const FlatTables tensor_tables = table.Tables(kTensors);
    ASSIGN_OR_RETURN(tensors_, draft_.workspace.Keep<TensorRecord>(tensor_tables.size()));
    subgraph.tensors = draft_.ListOf(tensors_);
    for (size_t i = 0; i < tensors_.size(); ++i) {
      const Status status = ReadTensor(tensor_tables[i], tensors_[i]);
      if (!status.ok()) return Fail(status.code(), "tensor {}: {}", i, status.message());
    }
    ASSIGN_OR_RETURN(subgraph.inputs, ReadIndices(table, kInputs, 0));
    ASSIGN_OR_RETURN(subgraph.outputs, ReadIndices(table, kOutputs, 0));
    const FlatTables node_tables = table.Tables(kNodes);
    ASSIGN_OR_RETURN(const auto nodes, draft_.workspace.Keep<NodeRecord>(node_tables.size()));
    subgraph.nodes = draft_.ListOf(nodes);
    for (size_t i = 0; i < nodes.size(); ++i) {
      const Status status = ReadNode(node_tables[i], nodes[i]);
      if (!status.ok()) return Fail(status.code(), "node {}: {}", i, status.message());
    }
    return {};
  }

  Result<List<int32_t>> ReadIndices(const FlatTable& table, int slot, int32_t least) {
    const std::span<const int32_t> indices = draft_.Array<int32_t>(table, slot);
    for (const int32_t index : indices) {
      REQUIRE(index >= least && index < std::ssize(tensors_),
              "tensor {} is not one of the subgraph's {}", index, tensors_.size());
    }
    return draft_.ListOf(indices);
  }

  Status ReadNode(const FlatTable& table, NodeRecord& node) {
    using enum schema::node::Slot;
    const auto code = table.Scalar<uint32_t>(kOperatorCode);
    REQUIRE(code < codes_.size(), "operator code {} is not one of the model's {}", code,
            codes_.size());
    const OperatorName name = ReadOperatorName(codes_[code]);
    const Operators operators = draft_.plan.operators;
    const auto op = std::ranges::find_if(operators, [&](const Operator* candidate) {
      return candidate->code == name.code && candidate->custom_name == name.custom_name;
    });
    if (op == operators.end()) {
      return Unsupported("{} is not among the program's operators",
                         Name(name.code, name.custom_name));
    }
    node.op = static_cast<uint16_t>(op - operators.begin());
    if (name.code == OpCode::kVarHandle || name.code == OpCode::kCallOnce) ++resources_;
    RETURN_IF_ERROR(ReadOperands(table, kInputs, node.inputs, node.num_inputs));
    RETURN_IF_ERROR(ReadOperands(table, kOutputs, node.outputs, node.num_outputs));
    NodeExtras extras;
    if (const auto options = ReadCustomOptions(draft_.file, table); !options.empty()) {
      extras.custom_options = {draft_.PlaceOf(options.data()),
                               static_cast<uint32_t>(options.size())};
    }
    RETURN_IF_ERROR(
        ReadOperands(table, kIntermediates, extras.intermediates, extras.num_intermediates));
    if (extras.num_intermediates != 0 || extras.custom_options.size != 0) {
      draft_.ExtrasOf(node) = extras;
    }
    return {};
  }

  Status ReadOperands(const FlatTable& table, int slot, Place& first, uint8_t& count) {
    const int32_t least = slot == schema::node::kInputs ? -1 : 0;  // An input may be omitted.
    ASSIGN_OR_RETURN(const List<int32_t> indices, ReadIndices(table, slot, least));
    if (indices.size > kMaxOperands) {
      return Unsupported("{} operands are past the limit of {}", indices.size, kMaxOperands);
    }
    first = indices.first;
    count = static_cast<uint8_t>(indices.size);
    return {};
  }

  Status ReadTensor(const FlatTable& table, TensorRecord& record) {
    using enum schema::tensor::Slot;
    Tensor tensor;
    ASSIGN_OR_RETURN(tensor.type, ReadType(table));
    if (BitsOf(tensor.type) == 0) return Unsupported("type {} has no fixed size", tensor.type);
    if (table.Table(kSparsity).present() || table.Scalar<uint32_t>(kExternalBuffer) != 0) {
      return Unsupported("sparse and external data need the desktop's runtime");
    }
    const std::span<const int32_t> extents = draft_.Array<int32_t>(table, kShape);
    ASSIGN_OR_RETURN(tensor.shape, Shape::From(extents));
    ASSIGN_OR_RETURN(tensor.bytes, ByteSize(tensor.type, tensor.shape));
    RETURN_IF_ERROR(ReadQuantization(table.Table(kQuantization), tensor));
    const Quantization& quantization = tensor.quantization;
    record = {
        .extents = draft_.PlaceOf(extents.data()),
        .zero_points = draft_.PlaceOf(quantization.zero_points.data()),
        .scales = draft_.PlaceOf(quantization.scales.data()),
        .type = tensor.type,
        .rank = static_cast<uint8_t>(tensor.rank()),
        .channel_axis = static_cast<int8_t>(quantization.per_channel() ? quantization.axis : -1)};
    ASSIGN_OR_RETURN(record.data, ReadData(table, tensor));
    return {};
  }

  Status ReadQuantization(const FlatTable& table, Tensor& tensor) {
    using enum schema::quantization::Slot;
    if (table.Scalar<uint8_t>(kDetailsTag) >= schema::quantization::kBlockwise) {
      return Unsupported("only per-tensor and per-channel quantization are supported");
    }
    Quantization& quantization = tensor.quantization;
    quantization.scales = draft_.Array<float>(table, kScales);
    if (quantization.empty()) return {};
    quantization.zero_points = draft_.Array<int64_t>(table, kZeroPoints);
    if (quantization.per_channel() && quantization.zero_points.size() == 1) {
      ASSIGN_OR_RETURN(const auto each, draft_.workspace.Keep<int64_t>(quantization.scales.size()));
      std::ranges::fill(each, quantization.zero_points[0]);
      quantization.zero_points = each;
    }
    quantization.axis = tensor.rank() > 1 ? table.Scalar<int32_t>(kAxis) : 0;
    return ValidateAffine(tensor);
  }

  // No place for a tensor that a node has yet to write.
  Result<Place> ReadData(const FlatTable& table, Tensor& tensor) {
    const auto index = table.Scalar<uint32_t>(schema::tensor::kBuffer);
    std::span<const std::byte> bytes;
    if (index != 0) {
      REQUIRE(index < buffers_.size(), "buffer {} is not one of the model's {}", index,
              buffers_.size());
      bytes = ReadBufferData(draft_.file, buffers_[index]);
    }
    if (table.Flag(schema::tensor::kIsVariable)) {
      REQUIRE(bytes.empty(), "a variable cannot have constant data");
      return draft_.NewState(tensor.bytes);
    }
    if (bytes.empty() || tensor.bytes == 0) return Place();
    REQUIRE(bytes.size() >= tensor.bytes, "it has {} bytes of data, but {} {} takes {}",
            bytes.size(), tensor.type, tensor.shape, tensor.bytes);
    bytes = draft_.Aligned(bytes.first(tensor.bytes), ConstantAlignment(tensor.type));
    tensor.data = const_cast<std::byte*>(bytes.data());
    tensor.bytes = bytes.size();
    if (tensor.type == DType::kBool && !draft_.file.Spend(tensor.bytes)) return Place();
    RETURN_IF_ERROR(ValidateValues(tensor));
    return draft_.PlaceOf(tensor.data);
  }

  Draft& draft_;
  FlatTable model_;
  FlatTables buffers_;
  FlatTables codes_;
  std::span<TensorRecord> tensors_;
  size_t resources_ = 0;
};

}  // namespace

Status ReadModel(Draft& draft) {
  REQUIRE(draft.file.HasIdentifier(schema::kIdentifier),
          "the model is not a .tflite file: bytes 4 to 7 are not '{}'", schema::kIdentifier);
  return Reader(draft).Read();
}

}  // namespace darter::micro
