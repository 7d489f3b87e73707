// The helpers of common.h.

#include "tensorflow/lite/c/common.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

#include "abi/tensor.h"
#include "abi/types.h"

namespace {

using darter::abi::OwnsData;
using darter::abi::ValuesOf;

// LiteRT leaves this much after dynamic data, and kernels written for it may read into it.
constexpr size_t kSlack = 16;

template <typename Array>
size_t ArrayBytes(int size) {
  return sizeof(Array) + sizeof(Array::data[0]) * size;
}

template <typename Array>
Array* NewArray(int size) {
  auto* array = size < 0 ? nullptr : static_cast<Array*>(std::malloc(ArrayBytes<Array>(size)));
  if (array != nullptr) array->size = size;
  return array;
}

template <typename Array>
Array* CopyArray(const Array* array) {
  Array* copy = array == nullptr ? nullptr : NewArray<Array>(array->size);
  if (copy != nullptr) std::copy_n(+array->data, array->size, +copy->data);
  return copy;
}

struct Lifetime {
  TfLiteAllocationStrategy strategy = kTfLiteAllocationStrategyUnknown;
  TfLiteRunStability address = kTfLiteRunStabilityUnknown;
  TfLiteRunStability data = kTfLiteRunStabilityUnknown;
  TfLiteRunStep data_known = kTfLiteRunStepUnknown;
  TfLiteRunStep shape_known = kTfLiteRunStepUnknown;
};

Lifetime LifetimeOf(const TfLiteTensor* tensor) {
  constexpr auto kUnstable = kTfLiteRunStabilityUnstable;
  constexpr auto kOneRun = kTfLiteRunStabilitySingleRun;
  constexpr auto kAllRuns = kTfLiteRunStabilityAcrossRuns;
  constexpr auto kInit = kTfLiteRunStepInit;
  constexpr auto kPrepare = kTfLiteRunStepPrepare;
  constexpr auto kEval = kTfLiteRunStepEval;
  switch (tensor->allocation_type) {
    case kTfLiteMemNone:
      return {kTfLiteAllocationStrategyNone, kAllRuns, kAllRuns, kInit, kInit};
    case kTfLiteMmapRo:
      return {kTfLiteAllocationStrategyMMap, kAllRuns, kAllRuns, kInit, kInit};
    case kTfLiteArenaRw:
      return {kTfLiteAllocationStrategyArena, kUnstable, kOneRun, kEval, kPrepare};
    case kTfLiteArenaRwPersistent:
      return {kTfLiteAllocationStrategyArena, kUnstable, kAllRuns, kEval, kPrepare};
    case kTfLiteDynamic:
      return {kTfLiteAllocationStrategyMalloc, kOneRun, kOneRun, kEval, kEval};
    case kTfLitePersistentRo:
      return {kTfLiteAllocationStrategyMalloc, kOneRun, kOneRun, kPrepare, kPrepare};
    case kTfLiteVariantObject:
      return {kTfLiteAllocationStrategyNew, kAllRuns, kOneRun, kEval, kEval};
    default:
      return {};
  }
}

}  // namespace

size_t TfLiteIntArrayGetSizeInBytes(int size) { return ArrayBytes<TfLiteIntArray>(size); }
TfLiteIntArray* TfLiteIntArrayCreate(int size) { return NewArray<TfLiteIntArray>(size); }
TfLiteIntArray* TfLiteIntArrayCopy(const TfLiteIntArray* array) { return CopyArray(array); }
void TfLiteIntArrayFree(TfLiteIntArray* array) { std::free(array); }

int TfLiteIntArrayEqual(const TfLiteIntArray* a, const TfLiteIntArray* b) {
  if (a == nullptr || b == nullptr) return a == b;
  return TfLiteIntArrayEqualsArray(a, b->size, b->data);
}

int TfLiteIntArrayEqualsArray(const TfLiteIntArray* a, int size, const int values[]) {
  return std::ranges::equal(ValuesOf(a), std::span(values, size));
}

int TfLiteFloatArrayGetSizeInBytes(int size) {
  return static_cast<int>(ArrayBytes<TfLiteFloatArray>(size));
}
TfLiteFloatArray* TfLiteFloatArrayCreate(int size) { return NewArray<TfLiteFloatArray>(size); }
TfLiteFloatArray* TfLiteFloatArrayCopy(const TfLiteFloatArray* array) { return CopyArray(array); }
void TfLiteFloatArrayFree(TfLiteFloatArray* array) { std::free(array); }

void TfLiteQuantizationFree(TfLiteQuantization* quantization) {
  const auto [type, params] = std::exchange(*quantization, {});
  if (params == nullptr) return;
  if (type == kTfLiteAffineQuantization) {
    std::free(static_cast<TfLiteAffineQuantization*>(params)->scale);
    std::free(static_cast<TfLiteAffineQuantization*>(params)->zero_point);
  } else if (type == kTfLiteMultiAxisQuantization) {
    std::free(static_cast<TfLiteMultiAxisQuantization*>(params)->quantized_dimensions);
  }
  std::free(params);
}

void TfLiteSparsityFree(TfLiteSparsity* sparsity) {
  if (sparsity == nullptr) return;
  for (const auto& axis : std::span(sparsity->dim_metadata, sparsity->dim_metadata_size)) {
    if (axis.format == kTfLiteDimDense) continue;
    std::free(axis.array_segments);
    std::free(axis.array_indices);
  }
  std::free(sparsity->dim_metadata);
  std::free(sparsity->traversal_order);
  std::free(sparsity->block_map);
  std::free(sparsity);
}

void TfLiteTensorDataFree(TfLiteTensor* tensor) {
  if (OwnsData(*tensor)) std::free(tensor->data.data);
  tensor->data.data = nullptr;
}

void TfLiteTensorFree(TfLiteTensor* tensor) {
  TfLiteTensorDataFree(tensor);
  std::free(std::exchange(tensor->dims, nullptr));
  std::free(const_cast<TfLiteIntArray*>(std::exchange(tensor->dims_signature, nullptr)));
  TfLiteQuantizationFree(&tensor->quantization);
  TfLiteSparsityFree(std::exchange(tensor->sparsity, nullptr));
}

void TfLiteTensorReset(TfLiteType type, const char* name, TfLiteIntArray* dims,
                       TfLiteQuantizationParams quantization, char* buffer, size_t size,
                       TfLiteAllocationType allocation_type, const void* allocation,
                       bool is_variable, TfLiteTensor* tensor) {
  TfLiteTensorFree(tensor);
  tensor->type = type;
  tensor->name = name;
  tensor->dims = dims;
  tensor->params = quantization;
  tensor->data.raw = buffer;
  tensor->bytes = size;
  tensor->allocation_type = allocation_type;
  tensor->allocation = allocation;
  tensor->is_variable = is_variable;
}

TfLiteStatus TfLiteTensorCopy(const TfLiteTensor* from, TfLiteTensor* to) try {
  if (from == nullptr || to == nullptr || from == to) return kTfLiteOk;
  if (from->bytes != to->bytes) return kTfLiteError;
  if (from->bytes != 0) {
    if (from->data.data == nullptr || to->data.data == nullptr) return kTfLiteError;
    std::memmove(to->data.data, from->data.data, from->bytes);
  }
  darter::abi::SetDims(*to, ValuesOf(from->dims));
  to->type = from->type;
  to->delegate = from->delegate;
  to->buffer_handle = from->buffer_handle;
  to->data_is_stale = from->data_is_stale;
  return kTfLiteOk;
} catch (const std::bad_alloc&) {
  return kTfLiteError;
}

TfLiteStatus TfLiteTensorResizeMaybeCopy(size_t bytes, TfLiteTensor* tensor, bool preserve_data) {
  if (!OwnsData(*tensor)) return kTfLiteOk;
  if (tensor->data.data == nullptr || bytes > tensor->bytes) {
    if (bytes > SIZE_MAX - kSlack) return kTfLiteError;
    if (!preserve_data) TfLiteTensorDataFree(tensor);
    void* grown = std::realloc(tensor->data.data, bytes + kSlack);
    if (grown == nullptr) return kTfLiteError;
    tensor->data.data = grown;
  }
  tensor->bytes = bytes;
  return kTfLiteOk;
}

TfLiteStatus TfLiteTensorRealloc(size_t bytes, TfLiteTensor* tensor) {
  return TfLiteTensorResizeMaybeCopy(bytes, tensor, true);
}

const TfLiteIntArray* TfLiteTensorGetDimsSignature(const TfLiteTensor* tensor) {
  return ValuesOf(tensor->dims_signature).empty() ? tensor->dims : tensor->dims_signature;
}

TfLiteAllocationStrategy TfLiteTensorGetAllocationStrategy(const TfLiteTensor* tensor) {
  return LifetimeOf(tensor).strategy;
}
TfLiteRunStability TfLiteTensorGetBufferAddressStability(const TfLiteTensor* tensor) {
  return LifetimeOf(tensor).address;
}
TfLiteRunStability TfLiteTensorGetDataStability(const TfLiteTensor* tensor) {
  return LifetimeOf(tensor).data;
}
TfLiteRunStep TfLiteTensorGetDataKnownStep(const TfLiteTensor* tensor) {
  return LifetimeOf(tensor).data_known;
}
TfLiteRunStep TfLiteTensorGetShapeKnownStep(const TfLiteTensor* tensor) {
  return LifetimeOf(tensor).shape_known;
}

void* TfLiteKernelInitFailed() { return reinterpret_cast<void*>(-1); }

TfLiteDelegate TfLiteDelegateCreate() { return {}; }
