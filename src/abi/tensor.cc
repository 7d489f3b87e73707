#include "abi/tensor.h"

#include <algorithm>
#include <cstdlib>
#include <new>
#include <vector>

#include "abi/types.h"
#include "base/check.h"
#include "format/graph_storage.h"

namespace darter::abi {
namespace {

// For the C helpers to free.
template <typename T>
T* Boxed(const T& value) {
  return new (Allocated(std::malloc(sizeof(T)))) T(value);
}

TfLiteQuantization ExportQuantization(const TensorInfo& info) {
  const Quantization& quantization = info.tensor.quantization;
  if (quantization.blocks != nullptr) {
    return {
        kTfLiteBlockwiseQuantization,
        Boxed<TfLiteBlockwiseQuantization>({info.block_scales, info.block_zero_points,
                                            quantization.blocks->shape.back(), quantization.axis})};
  }
  if (quantization.empty()) return {};
  const int count = static_cast<int>(quantization.scales.size());
  auto* affine =
      Boxed<TfLiteAffineQuantization>({Allocated(TfLiteFloatArrayCreate(count)),
                                       Allocated(TfLiteIntArrayCreate(count)), quantization.axis});
  for (int i = 0; i < count; ++i) {
    affine->scale->data[i] = quantization.scale(i);
    affine->zero_point->data[i] = quantization.zero_point(i);
  }
  return {kTfLiteAffineQuantization, affine};
}

Status ImportQuantization(const TfLiteTensor& record, Graph& keeper, TensorInfo& info) {
  Quantization& quantization = info.tensor.quantization;
  const auto [type, params] = record.quantization;
  if (type == kTfLiteNoQuantization || params == nullptr) return {};
  if (type == kTfLiteBlockwiseQuantization) {
    const auto& blockwise = *static_cast<const TfLiteBlockwiseQuantization*>(params);
    // The caller, which can reach the scales, completes the blocks.
    quantization.blocks = &Keep(keeper, BlockQuantization{.shape = {blockwise.blocksize}});
    info.block_scales = blockwise.scale;
    return {};
  }
  if (type != kTfLiteAffineQuantization) {
    return Unsupported("only per-tensor, per-channel and blockwise quantization are supported");
  }
  const auto& affine = *static_cast<const TfLiteAffineQuantization*>(params);
  if (affine.scale == nullptr) return {};
  quantization.scales =
      KeepCopy(keeper, std::span<const float>(+affine.scale->data, affine.scale->size));
  const std::span<const int32_t> given = ValuesOf(affine.zero_point);
  std::vector<int64_t> zero_points(given.begin(), given.end());
  // A host may store one zero point for channels that all have the same.
  if (given.size() == 1) zero_points.resize(quantization.scales.size(), given[0]);
  quantization.zero_points = Keep(keeper, std::move(zero_points));
  quantization.axis = affine.quantized_dimension;
  return {};
}

TfLiteSparsity* ExportSparsity(const Sparsity& sparsity) {
  const int count = static_cast<int>(sparsity.axes.size());
  auto* axes = static_cast<TfLiteDimensionMetadata*>(
      Allocated(std::calloc(count, sizeof(TfLiteDimensionMetadata))));
  for (int i = 0; i < count; ++i) {
    const Sparsity::Axis& axis = sparsity.axes[i];
    axes[i].dense_size = axis.dense_size;
    if (axis.segments.empty()) continue;
    axes[i].format = kTfLiteDimSparseCSR;
    axes[i].array_segments = NewIntArray(axis.segments);
    axes[i].array_indices = NewIntArray(axis.indices);
  }
  return Boxed<TfLiteSparsity>(
      {NewIntArray(sparsity.traversal_order), NewIntArray(sparsity.block_map), axes, count});
}

Sparsity ImportSparsity(const TfLiteSparsity& foreign) {
  const auto copy = [](const TfLiteIntArray* array) {
    return std::vector<int32_t>(ValuesOf(array).begin(), ValuesOf(array).end());
  };
  Sparsity sparsity{copy(foreign.traversal_order), copy(foreign.block_map)};
  for (const auto& axis : std::span(foreign.dim_metadata, foreign.dim_metadata_size)) {
    sparsity.axes.push_back(
        axis.format == kTfLiteDimDense
            ? Sparsity::Axis{.dense_size = axis.dense_size}
            : Sparsity::Axis{0, copy(axis.array_segments), copy(axis.array_indices)});
  }
  return sparsity;
}

}  // namespace

TfLiteTensor ExportTensor(const TensorInfo& info, const char* name) {
  const Tensor& tensor = info.tensor;
  TfLiteTensor record{};
  record.type = ExportType(tensor.type);
  record.name = name;
  record.dims = NewIntArray(tensor.shape.span());
  record.dims_signature = NewIntArray(info.shape_signature.span());
  record.data.data = tensor.data;
  record.bytes = info.is_constant() ? tensor.bytes : *ByteSize(tensor.type, tensor.shape);
  record.allocation_type = info.is_constant() ? kTfLiteMmapRo
                           : info.is_variable ? kTfLiteArenaRwPersistent
                                              : kTfLiteArenaRw;
  record.is_variable = info.is_variable;
  record.buffer_handle = kTfLiteNullBufferHandle;
  record.quantization = ExportQuantization(info);
  if (!tensor.quantization.per_channel()) {
    record.params = {tensor.quantization.scale(), tensor.quantization.zero_point()};
  }
  if (info.sparsity != nullptr) record.sparsity = ExportSparsity(*info.sparsity);
  return record;
}

Result<TensorInfo> ImportTensor(const TfLiteTensor& record, Graph& keeper) {
  TensorInfo info{.name = KeepCopy(keeper, record.name == nullptr ? "" : record.name),
                  .is_variable = record.is_variable};
  ASSIGN_OR_RETURN(info.tensor, ViewOf(record));
  Tensor& tensor = info.tensor;
  info.shape_signature = tensor.shape;
  if (const auto signature = ValuesOf(record.dims_signature);
      std::ssize(signature) == tensor.rank()) {
    for (int axis = 0; axis < tensor.rank(); ++axis) info.shape_signature[axis] = signature[axis];
  }
  RETURN_IF_ERROR(ImportQuantization(record, keeper, info));
  if (record.allocation_type != kTfLiteMmapRo) {
    tensor.data = nullptr;
    ASSIGN_OR_RETURN(tensor.bytes, ByteSize(tensor.type, tensor.shape));
    return info;
  }
  if (record.sparsity != nullptr) info.sparsity = &Keep(keeper, ImportSparsity(*record.sparsity));
  REQUIRE(tensor.data || tensor.bytes == 0, "it is a constant without data");
  const size_t alignment = std::clamp(BitsOf(tensor.type) / 8, 1, 8);
  if (tensor.data == nullptr || reinterpret_cast<uintptr_t>(tensor.data) % alignment != 0) {
    SetConstantData(tensor, KeepBytes(keeper, tensor.raw()));
  }
  return info;
}

Result<Tensor> ViewOf(const TfLiteTensor& record) {
  ASSIGN_OR_RETURN(const DType type, ImportType(record.type));
  ASSIGN_OR_RETURN(const Shape shape, Shape::From(ValuesOf(record.dims)));
  return Tensor{.type = type, .shape = shape, .data = record.data.data, .bytes = record.bytes};
}

void MakeDynamic(TfLiteTensor& record) {
  TfLiteTensorDataFree(&record);
  record.allocation_type = kTfLiteDynamic;
}

void SetDims(TfLiteTensor& record, std::span<const int32_t> dims) {
  if (record.dims != nullptr && record.dims->size == std::ssize(dims)) {
    std::ranges::copy(dims, +record.dims->data);
  } else {
    TfLiteIntArrayFree(std::exchange(record.dims, NewIntArray(dims)));
  }
}

void PointTo(TfLiteTensor& record, const Tensor& tensor) {
  if (OwnsData(record)) {
    TfLiteTensorDataFree(&record);
    record.allocation_type = kTfLiteArenaRw;
  }
  SetDims(record, tensor.shape.span());
  record.data.data = tensor.data;
  record.bytes = tensor.bytes;
}

}  // namespace darter::abi
