#pragma once

// What custom kernels use to reach their operands.

#include <cstdint>

#include "tensorflow/lite/c/common.h"
#include "tensorflow/lite/kernels/internal/tensor_ctypes.h"

namespace tflite {
namespace internal {

inline TfLiteTensor* Operand(const TfLiteContext* context, const TfLiteIntArray* list,
                             int position) {
  if (position < 0 || position >= list->size || list->data[position] < 0) return nullptr;
  return &context->tensors[list->data[position]];
}

template <typename Tensor>
TfLiteStatus Require(const TfLiteContext* context, Tensor* found, const char* role, int position,
                     Tensor** tensor) {
  *tensor = found;
  TF_LITE_ENSURE_MSG(const_cast<TfLiteContext*>(context), found, "there is no %s %d", role,
                     position);
  return kTfLiteOk;
}

}  // namespace internal

inline int NumInputs(const TfLiteNode* node) { return node->inputs->size; }
inline int NumOutputs(const TfLiteNode* node) { return node->outputs->size; }

// Null for an operand that is omitted or does not exist.
inline const TfLiteTensor* GetInput(const TfLiteContext* context, const TfLiteNode* node,
                                    int position) {
  return internal::Operand(context, node->inputs, position);
}
inline const TfLiteTensor* GetOptionalInputTensor(const TfLiteContext* context,
                                                  const TfLiteNode* node, int position) {
  return GetInput(context, node, position);
}
inline TfLiteTensor* GetVariableInput(TfLiteContext* context, const TfLiteNode* node,
                                      int position) {
  TfLiteTensor* tensor = internal::Operand(context, node->inputs, position);
  return tensor != nullptr && tensor->is_variable ? tensor : nullptr;
}
inline TfLiteTensor* GetOutput(const TfLiteContext* context, const TfLiteNode* node, int position) {
  return internal::Operand(context, node->outputs, position);
}
inline TfLiteTensor* GetTemporary(const TfLiteContext* context, const TfLiteNode* node,
                                  int position) {
  return internal::Operand(context, node->temporaries, position);
}

// These report such an operand, and fail.
inline TfLiteStatus GetInputSafe(const TfLiteContext* context, const TfLiteNode* node, int position,
                                 const TfLiteTensor** tensor) {
  return internal::Require(context, GetInput(context, node, position), "input", position, tensor);
}
inline TfLiteStatus GetOutputSafe(const TfLiteContext* context, const TfLiteNode* node,
                                  int position, TfLiteTensor** tensor) {
  return internal::Require(context, GetOutput(context, node, position), "output", position, tensor);
}
inline TfLiteStatus GetTemporarySafe(const TfLiteContext* context, const TfLiteNode* node,
                                     int position, TfLiteTensor** tensor) {
  return internal::Require(context, GetTemporary(context, node, position), "temporary", position,
                           tensor);
}

inline int NumDimensions(const TfLiteTensor* tensor) { return tensor->dims->size; }
inline int SizeOfDimension(const TfLiteTensor* tensor, int axis) {
  return tensor->dims->data[axis];
}
inline int64_t NumElements(const TfLiteIntArray* dims) {
  int64_t count = 1;
  for (int axis = 0; axis < dims->size; ++axis) count *= dims->data[axis];
  return count;
}
inline int64_t NumElements(const TfLiteTensor* tensor) { return NumElements(tensor->dims); }
inline bool HaveSameShapes(const TfLiteTensor* a, const TfLiteTensor* b) {
  return TfLiteIntArrayEqual(a->dims, b->dims) != 0;
}

inline bool IsConstantTensor(const TfLiteTensor* tensor) {
  return tensor->allocation_type == kTfLiteMmapRo;
}
inline bool IsConstantOrPersistentTensor(const TfLiteTensor* tensor) {
  return IsConstantTensor(tensor) || tensor->allocation_type == kTfLitePersistentRo;
}
inline bool IsDynamicTensor(const TfLiteTensor* tensor) {
  return tensor->allocation_type == kTfLiteDynamic;
}
inline void SetTensorToDynamic(TfLiteTensor* tensor) {
  if (IsDynamicTensor(tensor)) return;
  TfLiteTensorDataFree(tensor);
  tensor->allocation_type = kTfLiteDynamic;
}

}  // namespace tflite
