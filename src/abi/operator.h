#pragma once

#include <functional>

#include "tensorflow/lite/c/common.h"
#include "tensorflow/lite/c/operator.h"

struct TfLiteOperator {
  using Step = std::function<TfLiteStatus(TfLiteOpaqueContext*, TfLiteOpaqueNode*)>;

  TfLiteBuiltinOperator code;
  const char* custom_name;
  int version;
  void* user_data;

  std::function<void*(TfLiteOpaqueContext*, const char*, size_t)> init{};
  std::function<void(TfLiteOpaqueContext*, void*)> free{};
  Step prepare{};
  Step invoke{};
  bool is_asynchronous = false;
  uint64_t inplace_hints = 0;
};
