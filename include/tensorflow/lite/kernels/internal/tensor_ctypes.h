#pragma once

#include "tensorflow/lite/c/common.h"

namespace tflite {

template <typename T>
T* GetTensorData(TfLiteTensor* tensor) {
  return tensor == nullptr ? nullptr : static_cast<T*>(tensor->data.data);
}

template <typename T>
const T* GetTensorData(const TfLiteTensor* tensor) {
  return GetTensorData<const T>(const_cast<TfLiteTensor*>(tensor));
}

}  // namespace tflite
