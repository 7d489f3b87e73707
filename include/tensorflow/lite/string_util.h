#pragma once

#include <cstddef>
#include <limits>
#include <string>
#include <vector>

#include "tensorflow/lite/c/c_api_opaque.h"

namespace tflite {

// Not terminated.
struct StringRef {
  const char* str;
  size_t len;
};

inline int GetStringCount(const TfLiteTensor* tensor) {
  return TfLiteOpaqueTensorGetStringCount(reinterpret_cast<const TfLiteOpaqueTensor*>(tensor));
}

// Null for an index that does not exist.
inline StringRef GetString(const TfLiteTensor* tensor, int index) {
  const char* text = nullptr;
  int length = 0;
  TfLiteOpaqueTensorGetString(reinterpret_cast<const TfLiteOpaqueTensor*>(tensor), index, &text,
                              &length);
  return {text, static_cast<size_t>(length)};
}

// Collects the strings for a tensor.
class DynamicBuffer {
 public:
  TfLiteStatus AddString(const char* text, size_t length) {
    if (length > static_cast<size_t>(std::numeric_limits<int>::max())) return kTfLiteError;
    strings_.emplace_back(text, length);
    return kTfLiteOk;
  }
  TfLiteStatus AddString(const StringRef& string) { return AddString(string.str, string.len); }

  TfLiteStatus WriteToTensorAsVector(TfLiteTensor* tensor) const {
    std::vector<const char*> texts;
    std::vector<int> lengths;
    for (const std::string& string : strings_) {
      texts.push_back(string.data());
      lengths.push_back(static_cast<int>(string.size()));
    }
    return TfLiteOpaqueTensorWriteStrings(reinterpret_cast<TfLiteOpaqueTensor*>(tensor),
                                          texts.data(), static_cast<int>(texts.size()),
                                          lengths.data());
  }
  // Takes ownership of `shape`. Null keeps the tensor's.
  TfLiteStatus WriteToTensor(TfLiteTensor* tensor, TfLiteIntArray* shape) const {
    if (shape == nullptr) shape = TfLiteIntArrayCopy(tensor->dims);
    const TfLiteStatus status = WriteToTensorAsVector(tensor);
    if (status == kTfLiteOk) std::swap(tensor->dims, shape);
    TfLiteIntArrayFree(shape);
    return status;
  }

 private:
  std::vector<std::string> strings_;
};

}  // namespace tflite
