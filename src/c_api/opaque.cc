// The accessors of opaque nodes and contexts.

#include "abi/opaque.h"

#include <new>
#include <utility>

#include "base/check.h"
#include "tensorflow/lite/c/c_api_opaque.h"

using darter::abi::Opaque;
using darter::abi::Plain;
using darter::abi::ValuesOf;

struct TfLiteOpaqueTensorBuilder {
  TfLiteType type;
  void* data;
  TfLiteAllocationType allocation_type;
  TfLiteQuantizationParams params;
  TfLiteQuantization quantization;
};

namespace {

int IndexAt(const TfLiteIntArray* list, int position) {
  return position >= 0 && position < list->size ? list->data[position] : kTfLiteOptionalTensor;
}

TfLiteStatus Give(std::span<const int32_t> list, const int** indices, int* count) {
  *indices = list.data();
  *count = static_cast<int>(list.size());
  return kTfLiteOk;
}

}  // namespace

TfLiteOpaqueTensorBuilder* TfLiteOpaqueTensorBuilderCreate() {
  return new (std::nothrow) TfLiteOpaqueTensorBuilder{};
}
void TfLiteOpaqueTensorBuilderDelete(TfLiteOpaqueTensorBuilder* builder) { delete builder; }
TfLiteOpaqueTensorBuilder* TfLiteOpaqueTensorBuilderSetType(TfLiteOpaqueTensorBuilder* builder,
                                                            TfLiteType type) {
  builder->type = type;
  return builder;
}
TfLiteOpaqueTensorBuilder* TfLiteOpaqueTensorBuilderSetData(TfLiteOpaqueTensorBuilder* builder,
                                                            void* data) {
  builder->data = data;
  return builder;
}
TfLiteOpaqueTensorBuilder* TfLiteOpaqueTensorBuilderSetAllocationType(
    TfLiteOpaqueTensorBuilder* builder, TfLiteAllocationType type) {
  builder->allocation_type = type;
  return builder;
}
TfLiteOpaqueTensorBuilder* TfLiteOpaqueTensorBuilderSetQuantizationParams(
    TfLiteOpaqueTensorBuilder* builder, TfLiteQuantizationParams params) {
  builder->params = params;
  return builder;
}
TfLiteOpaqueTensorBuilder* TfLiteOpaqueTensorBuilderSetQuantization(
    TfLiteOpaqueTensorBuilder* builder, TfLiteQuantization quantization) {
  builder->quantization = quantization;
  return builder;
}

int TfLiteOpaqueNodeNumberOfInputs(const TfLiteOpaqueNode* node) {
  return Plain(node)->inputs->size;
}
int TfLiteOpaqueNodeGetInputTensorIndex(const TfLiteOpaqueNode* node, int position) {
  return IndexAt(Plain(node)->inputs, position);
}
const TfLiteOpaqueTensor* TfLiteOpaqueNodeGetInput(const TfLiteOpaqueContext* context,
                                                   const TfLiteOpaqueNode* node, int position) {
  return TfLiteOpaqueContextGetOpaqueTensor(context, IndexAt(Plain(node)->inputs, position));
}
TfLiteStatus TfLiteOpaqueNodeInputs(const TfLiteOpaqueNode* node, const int** indices, int* count) {
  return Give(ValuesOf(Plain(node)->inputs), indices, count);
}
TfLiteStatus TfLiteOpaqueContextGetInputs(const TfLiteOpaqueContext* context, const int** indices,
                                          int* count) {
  return Give(Plain(context)->subgraph().inputs, indices, count);
}

int TfLiteOpaqueNodeNumberOfOutputs(const TfLiteOpaqueNode* node) {
  return Plain(node)->outputs->size;
}
int TfLiteOpaqueNodeGetOutputTensorIndex(const TfLiteOpaqueNode* node, int position) {
  return IndexAt(Plain(node)->outputs, position);
}
TfLiteOpaqueTensor* TfLiteOpaqueNodeGetOutput(TfLiteOpaqueContext* context,
                                              const TfLiteOpaqueNode* node, int position) {
  return TfLiteOpaqueContextGetOpaqueTensor(context, IndexAt(Plain(node)->outputs, position));
}
TfLiteStatus TfLiteOpaqueNodeOutputs(const TfLiteOpaqueNode* node, const int** indices,
                                     int* count) {
  return Give(ValuesOf(Plain(node)->outputs), indices, count);
}
TfLiteStatus TfLiteOpaqueContextGetOutputs(const TfLiteOpaqueContext* context, const int** indices,
                                           int* count) {
  return Give(Plain(context)->subgraph().outputs, indices, count);
}

TfLiteStatus TfLiteOpaqueNodeTemporaries(const TfLiteOpaqueNode* node, const int** indices,
                                         int* count) {
  return Give(ValuesOf(Plain(node)->temporaries), indices, count);
}
TfLiteStatus TfLiteOpaqueNodeSetTemporaries(TfLiteOpaqueNode* node, const int* indices,
                                            int count) try {
  if (count < 0) return kTfLiteError;
  TfLiteIntArrayFree(std::exchange(Plain(node)->temporaries,
                                   darter::abi::NewIntArray({indices, indices + count})));
  return kTfLiteOk;
} catch (const std::bad_alloc&) {
  return kTfLiteError;
}
void* TfLiteOpaqueNodeGetUserData(const TfLiteOpaqueNode* node) { return Plain(node)->user_data; }
void* TfLiteOpaqueNodeGetBuiltinData(const TfLiteOpaqueNode* node) {
  return Plain(node)->builtin_data;
}
TfLiteStatus TfLiteOpaqueNodeGetCustomInitialData(const TfLiteOpaqueNode* node, const void** data,
                                                  int* size) {
  *data = Plain(node)->custom_initial_data;
  *size = Plain(node)->custom_initial_data_size;
  return kTfLiteOk;
}

const char* TfLiteOpaqueContextGetName(const TfLiteOpaqueContext* context) {
  return Plain(context)->name();
}
size_t TfLiteOpaqueContextGetNumNodes(const TfLiteOpaqueContext* context) {
  return Plain(context)->num_nodes();
}
size_t TfLiteOpaqueContextGetNumTensors(const TfLiteOpaqueContext* context) {
  return Plain(context)->tensors_size;
}
TfLiteOpaqueTensor* TfLiteOpaqueContextGetOpaqueTensor(const TfLiteOpaqueContext* context,
                                                       int index) {
  return Opaque(Plain(context)->GetTensor(Plain(context), index));
}
TfLiteStatus TfLiteOpaqueContextResizeTensor(TfLiteOpaqueContext* context,
                                             TfLiteOpaqueTensor* tensor, TfLiteIntArray* shape) {
  return Plain(context)->ResizeTensor(Plain(context), Plain(tensor), shape);
}
TfLiteStatus TfLiteOpaqueContextGetMetadata(TfLiteOpaqueContext* context, const char* name,
                                            const char** data, size_t* bytes) {
  return Plain(context)->GetModelMetadata(Plain(context), name, data, bytes);
}

TfLiteStatus TfLiteOpaqueContextAddTensor(TfLiteOpaqueContext* context,
                                          TfLiteOpaqueTensorBuilder* builder, int* index) {
  darter::abi::Context& plain = *Plain(context);
  const bool in_arena = builder->allocation_type == kTfLiteArenaRw ||
                        builder->allocation_type == kTfLiteArenaRwPersistent;
  if (in_arena ? builder->data != nullptr : builder->allocation_type != kTfLiteDynamic) {
    return plain.Report(
        darter::Invalid("a new tensor must be dynamic, or be in the arena and have no data"));
  }
  int added = 0;
  TF_LITE_ENSURE_STATUS(plain.AddTensors(&plain, 1, &added));
  TfLiteTensor& record = plain.tensors[added];
  record.type = builder->type;
  record.data.data = builder->data;
  record.allocation_type = builder->allocation_type;
  record.params = builder->params;
  record.quantization = builder->quantization;
  if (index != nullptr) *index = added;
  return kTfLiteOk;
}

TfLiteStatus TfLiteOpaqueContextGetSizeOfType(TfLiteOpaqueContext* context, TfLiteType type,
                                              size_t* bytes) {
  const darter::Result<darter::DType> ours = darter::abi::ImportType(type);
  if (!ours.ok() || BitsOf(*ours) == 0) {
    return Plain(context)->Report(darter::Invalid("{} has no fixed size", TfLiteTypeGetName(type)));
  }
  *bytes = (BitsOf(*ours) + 7) / 8;
  return kTfLiteOk;
}

void TfLiteOpaqueContextReportError(TfLiteOpaqueContext* context, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  TfLiteOpaqueContextReportErrorVa(context, format, arguments);
  va_end(arguments);
}

void TfLiteOpaqueContextReportErrorVa(TfLiteOpaqueContext* context, const char* format,
                                      va_list arguments) {
  Plain(context)->Report(format, arguments);
}
