// The accessors of tensors, plain and opaque.

#include <algorithm>
#include <numeric>
#include <utility>

#include "abi/opaque.h"
#include "abi/tensor.h"
#include "darter/packed_views.h"
#include "ops/operands.h"
#include "tensorflow/lite/c/c_api_opaque.h"

using darter::abi::Plain;
using darter::abi::ValuesOf;

namespace {

bool HasMemory(const TfLiteTensor* tensor, size_t bytes) {
  return tensor->bytes == bytes && (tensor->data.data != nullptr || bytes == 0);
}

}  // namespace

TfLiteType TfLiteTensorType(const TfLiteTensor* tensor) { return tensor->type; }
int32_t TfLiteTensorNumDims(const TfLiteTensor* tensor) {
  return tensor->dims == nullptr ? -1 : tensor->dims->size;
}
int32_t TfLiteTensorDim(const TfLiteTensor* tensor, int32_t axis) {
  return axis >= 0 && axis < TfLiteTensorNumDims(tensor) ? tensor->dims->data[axis] : -1;
}
size_t TfLiteTensorByteSize(const TfLiteTensor* tensor) { return tensor->bytes; }
void* TfLiteTensorData(const TfLiteTensor* tensor) { return tensor->data.data; }
const char* TfLiteTensorName(const TfLiteTensor* tensor) { return tensor->name; }
TfLiteQuantizationParams TfLiteTensorQuantizationParams(const TfLiteTensor* tensor) {
  return tensor->params;
}

TfLiteStatus TfLiteTensorCopyFromBuffer(TfLiteTensor* tensor, const void* data, size_t size) {
  if (!HasMemory(tensor, size) || tensor->allocation_type == kTfLiteMmapRo) return kTfLiteError;
  darter::ops::CopyBytes(tensor->data.data, data, size);
  return kTfLiteOk;
}

TfLiteStatus TfLiteTensorCopyToBuffer(const TfLiteTensor* tensor, void* data, size_t size) {
  if (!HasMemory(tensor, size)) return kTfLiteError;
  darter::ops::CopyBytes(data, tensor->data.data, size);
  return kTfLiteOk;
}

TfLiteType TfLiteOpaqueTensorType(const TfLiteOpaqueTensor* tensor) { return Plain(tensor)->type; }
const char* TfLiteOpaqueTensorName(const TfLiteOpaqueTensor* tensor) { return Plain(tensor)->name; }
int32_t TfLiteOpaqueTensorNumDims(const TfLiteOpaqueTensor* tensor) {
  return TfLiteTensorNumDims(Plain(tensor));
}
int TfLiteOpaqueTensorIsVariable(const TfLiteOpaqueTensor* tensor) {
  return Plain(tensor)->is_variable;
}
size_t TfLiteOpaqueTensorByteSize(const TfLiteOpaqueTensor* tensor) { return Plain(tensor)->bytes; }
void* TfLiteOpaqueTensorData(const TfLiteOpaqueTensor* tensor) {
  return tensor == nullptr ? nullptr : Plain(tensor)->data.data;
}
TfLiteQuantization TfLiteOpaqueTensorGetQuantization(const TfLiteOpaqueTensor* tensor) {
  return Plain(tensor)->quantization;
}
TfLiteQuantizationParams TfLiteOpaqueTensorGetQuantizationParams(const TfLiteOpaqueTensor* tensor) {
  return Plain(tensor)->params;
}
TfLiteAllocationType TfLiteOpaqueTensorGetAllocationType(const TfLiteOpaqueTensor* tensor) {
  return Plain(tensor)->allocation_type;
}
TfLiteAllocationStrategy TfLiteOpaqueTensorGetAllocationStrategy(const TfLiteOpaqueTensor* tensor) {
  return TfLiteTensorGetAllocationStrategy(Plain(tensor));
}
TfLiteRunStability TfLiteOpaqueTensorGetBufferAddressStability(const TfLiteOpaqueTensor* tensor) {
  return TfLiteTensorGetBufferAddressStability(Plain(tensor));
}
TfLiteRunStability TfLiteOpaqueTensorGetDataStability(const TfLiteOpaqueTensor* tensor) {
  return TfLiteTensorGetDataStability(Plain(tensor));
}
TfLiteRunStep TfLiteOpaqueTensorGetDataKnownStep(const TfLiteOpaqueTensor* tensor) {
  return TfLiteTensorGetDataKnownStep(Plain(tensor));
}
TfLiteRunStep TfLiteOpaqueTensorGetShapeKnownStep(const TfLiteOpaqueTensor* tensor) {
  return TfLiteTensorGetShapeKnownStep(Plain(tensor));
}
int32_t TfLiteOpaqueTensorDim(const TfLiteOpaqueTensor* tensor, int32_t axis) {
  return TfLiteTensorDim(Plain(tensor), axis);
}
TfLiteStatus TfLiteOpaqueTensorCopyFromBuffer(TfLiteOpaqueTensor* tensor, const void* data,
                                              size_t size) {
  return TfLiteTensorCopyFromBuffer(Plain(tensor), data, size);
}
TfLiteStatus TfLiteOpaqueTensorCopyToBuffer(const TfLiteOpaqueTensor* tensor, void* data,
                                            size_t size) {
  return TfLiteTensorCopyToBuffer(Plain(tensor), data, size);
}

TfLiteStatus TfLiteOpaqueTensorGetNumDimsSignature(const TfLiteOpaqueTensor* tensor,
                                                   int32_t* rank) {
  const TfLiteIntArray* signature = TfLiteTensorGetDimsSignature(Plain(tensor));
  *rank = signature == nullptr ? -1 : signature->size;
  return kTfLiteOk;
}

TfLiteStatus TfLiteOpaqueTensorGetDimSignature(const TfLiteOpaqueTensor* tensor, int32_t axis,
                                               int32_t* extent) {
  const auto signature = ValuesOf(TfLiteTensorGetDimsSignature(Plain(tensor)));
  if (axis < 0 || axis >= std::ssize(signature)) return kTfLiteError;
  *extent = signature[axis];
  return kTfLiteOk;
}

void TfLiteOpaqueTensorSetAllocationTypeToDynamic(TfLiteOpaqueTensor* tensor) {
  if (Plain(tensor)->allocation_type != kTfLiteDynamic) darter::abi::MakeDynamic(*Plain(tensor));
}

int TfLiteOpaqueTensorGetStringCount(const TfLiteOpaqueTensor* tensor) {
  const TfLiteTensor& record = *Plain(tensor);
  int32_t count = 0;
  if (record.type == kTfLiteString && record.data.data != nullptr && record.bytes >= sizeof count) {
    darter::ops::CopyBytes(&count, record.data.data, sizeof count);
  }
  return count;
}

TfLiteStatus TfLiteOpaqueTensorGetString(const TfLiteOpaqueTensor* tensor, int index,
                                         const char** text, int* length) {
  if (index < 0 || index >= TfLiteOpaqueTensorGetStringCount(tensor)) return kTfLiteError;
  const std::string_view value = darter::StringsView({.data = Plain(tensor)->data.data})[index];
  *text = value.data();
  *length = static_cast<int>(value.size());
  return kTfLiteOk;
}

TfLiteStatus TfLiteOpaqueTensorWriteStrings(TfLiteOpaqueTensor* tensor, const char* const* texts,
                                            int count, const int* lengths) {
  TfLiteTensor& record = *Plain(tensor);
  if (record.type != kTfLiteString || record.allocation_type == kTfLiteMmapRo || count < 0 ||
      std::any_of(lengths, lengths + count, [](int length) { return length < 0; })) {
    return kTfLiteError;
  }
  const auto bytes =
      darter::StringsWriter::BytesFor(count, std::accumulate(lengths, lengths + count, int64_t{0}));
  // The texts may be in the tensor's present data.
  TfLiteTensor written{};
  written.allocation_type = kTfLiteDynamic;
  darter::abi::IntArray dims(TfLiteIntArrayCreate(1));
  if (!bytes.ok() || !dims || TfLiteTensorRealloc(*bytes, &written) != kTfLiteOk) {
    return kTfLiteError;
  }
  darter::StringsWriter writer(written.data.data, count);
  for (int i = 0; i < count; ++i) writer.Append({texts[i], static_cast<size_t>(lengths[i])});
  darter::abi::MakeDynamic(record);
  dims->data[0] = count;
  TfLiteIntArrayFree(std::exchange(record.dims, dims.release()));
  record.data = written.data;
  record.bytes = written.bytes;
  return kTfLiteOk;
}

TfLiteStatus TfLiteOpaqueTensorWriteString(TfLiteOpaqueTensor* tensor, const char* text,
                                           int length) {
  return TfLiteOpaqueTensorWriteStrings(tensor, &text, 1, &length);
}
