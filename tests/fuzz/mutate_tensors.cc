#include <algorithm>
#include <cstring>
#include <vector>

#include "format/graph_storage.h"
#include "fuzz/mutate.h"

namespace darter::fuzz {
namespace {

constexpr size_t kMostConstantBytes = 1 << 16;

// `values` over and over, or zeros if there are none.
template <typename T>
std::span<const T> Repeated(Graph& graph, std::span<const T> values, size_t count) {
  std::vector<T> result(count);
  for (size_t i = 0; i < count && !values.empty(); ++i) result[i] = values[i % values.size()];
  return ElementsOf<T>(KeepBytes(graph, std::as_bytes(std::span(result))));
}

void SetChannels(Graph& graph, Quantization& quantization, size_t count) {
  quantization.scales = Repeated(graph, quantization.scales, count);
  quantization.zero_points = Repeated(graph, quantization.zero_points, count);
}

// Makes the data and the scales fit a new type or shape.
void Refit(Graph& graph, TensorInfo& info) {
  Tensor& tensor = info.tensor;
  info.shape_signature = tensor.shape;
  const Result<size_t> bytes = ByteSize(tensor.type, tensor.shape);
  if (!bytes.ok()) return;
  if (info.is_constant() && info.sparsity == nullptr && tensor.type != DType::kString &&
      *bytes <= kMostConstantBytes) {
    SetConstantData(tensor, Repeated<std::byte>(graph, tensor.raw(), *bytes));
  }
  Quantization& quantization = tensor.quantization;
  if (quantization.per_channel() && quantization.axis < tensor.rank()) {
    SetChannels(graph, quantization, std::clamp(tensor.dim(quantization.axis), 1, 4096));
  }
}

// Calls `change` on one tensor, or on most or all, which keeps operands in step with each other.
template <typename Change>
void ChangeSome(Graph& graph, Subgraph& subgraph, TensorInfo& one, Choices& choose, Change change) {
  const int reach = choose.Below(4);
  for (TensorInfo& info : subgraph.tensors) {
    if (&info != &one && (reach == 0 || (reach == 1 && choose.OneIn(2)))) continue;
    change(info.tensor);
    Refit(graph, info);
  }
}

void ChangeExtent(Graph& graph, Subgraph& subgraph, TensorInfo& one, Choices& choose, int32_t to) {
  if (one.tensor.rank() == 0) return;
  const int32_t from = one.tensor.dim(choose.Below(one.tensor.rank()));
  const bool each = choose.OneIn(2);
  ChangeSome(graph, subgraph, one, choose, [&](Tensor& tensor) {
    for (int axis = 0; axis < tensor.rank(); ++axis) {
      if (tensor.dim(axis) == from && (each || !choose.OneIn(4))) tensor.shape[axis] = to;
    }
  });
}

void ChangeShapes(Graph& graph, Subgraph& subgraph, TensorInfo& one, Choices& choose) {
  const int32_t huge = choose.OneOf({1 << 16, 1 << 29, 1 << 30, INT32_MAX, INT32_MAX});
  const int32_t small = choose.OneOf({0, 0, 1, 1, 2 + choose.Below(16), 2 + choose.Below(140)});
  if (!choose.OneIn(4)) return ChangeExtent(graph, subgraph, one, choose, small);
  // An empty tensor can have huge extents and still be run.
  if (!choose.OneIn(3)) ChangeExtent(graph, subgraph, one, choose, 0);
  ChangeExtent(graph, subgraph, one, choose, huge);
}

void ChangeRanks(Graph& graph, Subgraph& subgraph, TensorInfo& one, Choices& choose) {
  const int rank = one.tensor.rank();
  const int axis = choose.Below(rank + 1);
  const int added = choose.OneOf({1, 1, kMaxRank - rank});
  const int removed = choose.OneOf({0, 0, 0, 1, 1, rank});
  ChangeSome(graph, subgraph, one, choose, [&](Tensor& tensor) {
    if (tensor.rank() != rank) return;
    Shape shape = tensor.shape.slice(0, axis);
    for (int i = 0; removed == 0 && i < std::min(added, kMaxRank - rank); ++i) shape.push_back(1);
    for (int i = axis + removed; i < rank; ++i) shape.push_back(tensor.dim(i));
    tensor.shape = shape;
  });
}

void ChangeTypes(Graph& graph, Subgraph& subgraph, TensorInfo& one, Choices& choose) {
  using enum DType;
  const DType from = one.tensor.type;
  const DType to = choose.OneIn(2)
                       ? static_cast<DType>(choose.Below(kNumDTypes))
                       : choose.OneOf({kFloat32, kInt8, kUInt8, kInt16, kInt32, kInt64});
  ChangeSome(graph, subgraph, one, choose, [&](Tensor& tensor) {
    if (tensor.type == from) tensor.type = to;
  });
}

void ChangeQuantization(Graph& graph, Subgraph& subgraph, TensorInfo& one, Choices& choose) {
  Quantization quantization = one.tensor.quantization;
  if (quantization.empty() || choose.OneIn(4)) {
    const int rank = one.tensor.rank();
    quantization.axis = rank == 0 ? 0 : choose.Below(rank);
    if (quantization.empty()) quantization.scales = Keep(graph, std::vector{0.25F});
    SetChannels(
        graph, quantization,
        choose.OneOf({0, 1, rank == 0 ? 1 : std::min(one.tensor.dim(quantization.axis), 4096)}));
  } else if (choose.OneIn(3)) {
    std::vector<int64_t> points(quantization.zero_points.begin(), quantization.zero_points.end());
    int64_t& point = choose.Among(points);
    point = static_cast<int32_t>(choose.Integer(point));
    quantization.zero_points = Keep(graph, std::move(points));
  } else {
    std::vector<float> scales(quantization.scales.begin(), quantization.scales.end());
    float& scale = choose.Among(scales);
    scale = choose.Real(scale);
    quantization.scales = Keep(graph, std::move(scales));
  }
  const float old_scale = one.tensor.quantization.scale();
  ChangeSome(graph, subgraph, one, choose, [&](Tensor& tensor) {
    if (tensor.type == one.tensor.type && tensor.quantization.scale() == old_scale) {
      tensor.quantization = quantization;
    }
  });
}

// Short tensors hold axes, sizes and indices, so they are preferred.
void ChangeValues(Graph& graph, Subgraph& subgraph, TensorInfo& one, Choices& choose) {
  Tensor* tensor = &one.tensor;
  for (int i = 0; i < 3; ++i) {
    Tensor& other = choose.Among(subgraph.tensors).tensor;
    if (tensor->data == nullptr || tensor->bytes == 0 ||
        (other.data != nullptr && other.bytes != 0 && other.bytes < tensor->bytes && i == 0)) {
      tensor = &other;
    }
  }
  const size_t size = std::clamp(BitsOf(tensor->type) / 8, 1, 8);
  if (tensor->data == nullptr || tensor->bytes < size) return;
  std::vector<std::byte> bytes(tensor->raw().begin(), tensor->raw().end());
  std::byte* const element = &bytes[choose.Below(bytes.size() / size) * size];
  const auto rewrite = [&](auto value, auto change) {
    std::memcpy(&value, element, size);
    value = change(value);
    std::memcpy(element, &value, size);
  };
  if (tensor->type == DType::kFloat32) {
    rewrite(0.0F, [&](float old) { return choose.Real(old); });
  } else if (tensor->type == DType::kFloat64) {
    rewrite(0.0, [&](double /*old*/) { return choose.Real(1); });
  } else {
    rewrite(int64_t{0}, [&](int64_t old) { return choose.Integer(old); });
  }
  for (size_t at = choose.OneIn(4) ? 0 : bytes.size(); at + size <= bytes.size(); at += size) {
    std::memmove(&bytes[at], element, size);
  }
  SetConstantData(*tensor, KeepBytes(graph, bytes));
}

// Between constant, input and variable.
void ChangeRole(Graph& graph, Subgraph& subgraph, TensorInfo& one, Choices& choose) {
  const auto index = static_cast<int32_t>(&one - subgraph.tensors.data());
  if (&subgraph != graph.subgraphs.data() || choose.OneIn(4)) {
    one.is_variable = !one.is_variable;
    SetConstantData(one.tensor, {});
  } else if (std::erase(subgraph.inputs, index) == 0) {
    (one.is_constant() ? subgraph.inputs : subgraph.outputs).push_back(index);
  }
}

}  // namespace

void MutateTensors(Graph& graph, Subgraph& subgraph, Choices& choose) {
  const auto change =
      choose.OneOf({ChangeShapes, ChangeShapes, ChangeShapes, ChangeRanks, ChangeTypes,
                    ChangeQuantization, ChangeValues, ChangeValues, ChangeValues, ChangeRole});
  TensorInfo* one = &choose.Among(subgraph.tensors);
  // The declared shapes of results are not used.
  if (!one->is_constant() && change != ChangeTypes && change != ChangeQuantization) {
    one = &choose.Among(subgraph.tensors);
  }
  change(graph, subgraph, *one, choose);
}

}  // namespace darter::fuzz
