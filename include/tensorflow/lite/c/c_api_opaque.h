#pragma once

// What the functions of a TfLiteOperator use to reach their node, tensors and subgraph. Pointers
// into any of them last until the function returns or adds a tensor.

#include "tensorflow/lite/c/c_api.h"
#include "tensorflow/lite/c/common.h"
#include "tensorflow/lite/c/operator.h"

// Tensors

DARTER_C_API TfLiteType TfLiteOpaqueTensorType(const TfLiteOpaqueTensor* tensor);
DARTER_C_API const char* TfLiteOpaqueTensorName(const TfLiteOpaqueTensor* tensor);
DARTER_C_API int32_t TfLiteOpaqueTensorNumDims(const TfLiteOpaqueTensor* tensor);
DARTER_C_API int32_t TfLiteOpaqueTensorDim(const TfLiteOpaqueTensor* tensor, int32_t axis);
DARTER_C_API TfLiteStatus TfLiteOpaqueTensorGetNumDimsSignature(const TfLiteOpaqueTensor* tensor,
                                                                int32_t* rank);
DARTER_C_API TfLiteStatus TfLiteOpaqueTensorGetDimSignature(const TfLiteOpaqueTensor* tensor,
                                                            int32_t axis, int32_t* extent);
DARTER_C_API int TfLiteOpaqueTensorIsVariable(const TfLiteOpaqueTensor* tensor);
DARTER_C_API size_t TfLiteOpaqueTensorByteSize(const TfLiteOpaqueTensor* tensor);
DARTER_C_API void* TfLiteOpaqueTensorData(const TfLiteOpaqueTensor* tensor);
DARTER_C_API TfLiteQuantization TfLiteOpaqueTensorGetQuantization(const TfLiteOpaqueTensor* tensor);
DARTER_C_API TfLiteQuantizationParams
TfLiteOpaqueTensorGetQuantizationParams(const TfLiteOpaqueTensor* tensor);
DARTER_C_API TfLiteStatus TfLiteOpaqueTensorCopyFromBuffer(TfLiteOpaqueTensor* tensor,
                                                           const void* data, size_t size);
DARTER_C_API TfLiteStatus TfLiteOpaqueTensorCopyToBuffer(const TfLiteOpaqueTensor* tensor,
                                                         void* data, size_t size);

DARTER_C_API TfLiteAllocationType
TfLiteOpaqueTensorGetAllocationType(const TfLiteOpaqueTensor* tensor);
DARTER_C_API TfLiteAllocationStrategy
TfLiteOpaqueTensorGetAllocationStrategy(const TfLiteOpaqueTensor* tensor);
DARTER_C_API TfLiteRunStability
TfLiteOpaqueTensorGetBufferAddressStability(const TfLiteOpaqueTensor* tensor);
DARTER_C_API TfLiteRunStability
TfLiteOpaqueTensorGetDataStability(const TfLiteOpaqueTensor* tensor);
DARTER_C_API TfLiteRunStep TfLiteOpaqueTensorGetDataKnownStep(const TfLiteOpaqueTensor* tensor);
DARTER_C_API TfLiteRunStep TfLiteOpaqueTensorGetShapeKnownStep(const TfLiteOpaqueTensor* tensor);
// In prepare: says that invoke will resize this output.
DARTER_C_API void TfLiteOpaqueTensorSetAllocationTypeToDynamic(TfLiteOpaqueTensor* tensor);

// Strings are not terminated. Writing makes the tensor a vector.
DARTER_C_API int TfLiteOpaqueTensorGetStringCount(const TfLiteOpaqueTensor* tensor);
DARTER_C_API TfLiteStatus TfLiteOpaqueTensorGetString(const TfLiteOpaqueTensor* tensor, int index,
                                                      const char** text, int* length);
DARTER_C_API TfLiteStatus TfLiteOpaqueTensorWriteStrings(TfLiteOpaqueTensor* tensor,
                                                         const char* const* texts, int count,
                                                         const int* lengths);
DARTER_C_API TfLiteStatus TfLiteOpaqueTensorWriteString(TfLiteOpaqueTensor* tensor,
                                                        const char* text, int length);

// Describes a temporary for TfLiteOpaqueContextAddTensor, which takes over its data, if it is
// dynamic, and its quantization. Each setter returns the builder.
typedef struct TfLiteOpaqueTensorBuilder TfLiteOpaqueTensorBuilder;
DARTER_C_API TfLiteOpaqueTensorBuilder* TfLiteOpaqueTensorBuilderCreate(void);
DARTER_C_API void TfLiteOpaqueTensorBuilderDelete(TfLiteOpaqueTensorBuilder* builder);
DARTER_C_API TfLiteOpaqueTensorBuilder* TfLiteOpaqueTensorBuilderSetType(
    TfLiteOpaqueTensorBuilder* builder, TfLiteType type);
DARTER_C_API TfLiteOpaqueTensorBuilder* TfLiteOpaqueTensorBuilderSetData(
    TfLiteOpaqueTensorBuilder* builder, void* data);
DARTER_C_API TfLiteOpaqueTensorBuilder* TfLiteOpaqueTensorBuilderSetAllocationType(
    TfLiteOpaqueTensorBuilder* builder, TfLiteAllocationType type);
DARTER_C_API TfLiteOpaqueTensorBuilder* TfLiteOpaqueTensorBuilderSetQuantizationParams(
    TfLiteOpaqueTensorBuilder* builder, TfLiteQuantizationParams params);
DARTER_C_API TfLiteOpaqueTensorBuilder* TfLiteOpaqueTensorBuilderSetQuantization(
    TfLiteOpaqueTensorBuilder* builder, TfLiteQuantization quantization);

// Nodes. An operand that is omitted or does not exist is null, and has index -1.

DARTER_C_API int TfLiteOpaqueNodeNumberOfInputs(const TfLiteOpaqueNode* node);
DARTER_C_API int TfLiteOpaqueNodeNumberOfOutputs(const TfLiteOpaqueNode* node);
DARTER_C_API const TfLiteOpaqueTensor* TfLiteOpaqueNodeGetInput(const TfLiteOpaqueContext* context,
                                                                const TfLiteOpaqueNode* node,
                                                                int position);
DARTER_C_API TfLiteOpaqueTensor* TfLiteOpaqueNodeGetOutput(TfLiteOpaqueContext* context,
                                                           const TfLiteOpaqueNode* node,
                                                           int position);
DARTER_C_API int TfLiteOpaqueNodeGetInputTensorIndex(const TfLiteOpaqueNode* node, int position);
DARTER_C_API int TfLiteOpaqueNodeGetOutputTensorIndex(const TfLiteOpaqueNode* node, int position);
DARTER_C_API TfLiteStatus TfLiteOpaqueNodeInputs(const TfLiteOpaqueNode* node, const int** indices,
                                                 int* count);
DARTER_C_API TfLiteStatus TfLiteOpaqueNodeOutputs(const TfLiteOpaqueNode* node, const int** indices,
                                                  int* count);
DARTER_C_API TfLiteStatus TfLiteOpaqueNodeTemporaries(const TfLiteOpaqueNode* node,
                                                      const int** indices, int* count);
// Those that are not dynamic get memory when prepare returns.
DARTER_C_API TfLiteStatus TfLiteOpaqueNodeSetTemporaries(TfLiteOpaqueNode* node, const int* indices,
                                                         int count);
DARTER_C_API void* TfLiteOpaqueNodeGetUserData(const TfLiteOpaqueNode* node);
DARTER_C_API void* TfLiteOpaqueNodeGetBuiltinData(const TfLiteOpaqueNode* node);
DARTER_C_API TfLiteStatus TfLiteOpaqueNodeGetCustomInitialData(const TfLiteOpaqueNode* node,
                                                               const void** data, int* size);

// Contexts

DARTER_C_API const char* TfLiteOpaqueContextGetName(const TfLiteOpaqueContext* context);
DARTER_C_API size_t TfLiteOpaqueContextGetNumNodes(const TfLiteOpaqueContext* context);
DARTER_C_API size_t TfLiteOpaqueContextGetNumTensors(const TfLiteOpaqueContext* context);
DARTER_C_API TfLiteOpaqueTensor* TfLiteOpaqueContextGetOpaqueTensor(
    const TfLiteOpaqueContext* context, int index);
DARTER_C_API TfLiteStatus TfLiteOpaqueContextGetInputs(const TfLiteOpaqueContext* context,
                                                       const int** indices, int* count);
DARTER_C_API TfLiteStatus TfLiteOpaqueContextGetOutputs(const TfLiteOpaqueContext* context,
                                                        const int** indices, int* count);
// Takes ownership of `shape`.
DARTER_C_API TfLiteStatus TfLiteOpaqueContextResizeTensor(TfLiteOpaqueContext* context,
                                                          TfLiteOpaqueTensor* tensor,
                                                          TfLiteIntArray* shape);
DARTER_C_API TfLiteStatus TfLiteOpaqueContextAddTensor(TfLiteOpaqueContext* context,
                                                       TfLiteOpaqueTensorBuilder* builder,
                                                       int* index);
DARTER_C_API TfLiteStatus TfLiteOpaqueContextGetSizeOfType(TfLiteOpaqueContext* context,
                                                           TfLiteType type, size_t* bytes);
DARTER_C_API TfLiteStatus TfLiteOpaqueContextGetMetadata(TfLiteOpaqueContext* context,
                                                         const char* name, const char** data,
                                                         size_t* bytes);
DARTER_C_API void TfLiteOpaqueContextReportError(TfLiteOpaqueContext* context, const char* format,
                                                 ...);
DARTER_C_API void TfLiteOpaqueContextReportErrorVa(TfLiteOpaqueContext* context, const char* format,
                                                   va_list arguments);

// The checks of common.h. An opaque context is a TfLiteContext.

#define TF_LITE_OPAQUE_KERNEL_LOG(context, ...) \
  TF_LITE_KERNEL_LOG((TfLiteContext*)(context), __VA_ARGS__)
#define TF_LITE_OPAQUE_MAYBE_KERNEL_LOG(context, ...) \
  TF_LITE_MAYBE_KERNEL_LOG((TfLiteContext*)(context), __VA_ARGS__)
#define TF_LITE_OPAQUE_ENSURE_MSG(context, condition, message) \
  TF_LITE_ENSURE_MSG((TfLiteContext*)(context), condition, message)
#define TF_LITE_OPAQUE_ENSURE(context, condition) \
  TF_LITE_ENSURE((TfLiteContext*)(context), condition)
#define TF_LITE_OPAQUE_ENSURE_EQ(context, a, b) TF_LITE_ENSURE_EQ((TfLiteContext*)(context), a, b)
#define TF_LITE_OPAQUE_ENSURE_TYPES_EQ(context, a, b) \
  TF_LITE_ENSURE_TYPES_EQ((TfLiteContext*)(context), a, b)
#define TF_LITE_OPAQUE_ENSURE_NEAR(context, a, b, margin) \
  TF_LITE_ENSURE_NEAR((TfLiteContext*)(context), a, b, margin)
