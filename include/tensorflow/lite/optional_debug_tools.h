#pragma once

#include <cstdio>

#include "tensorflow/lite/interpreter.h"

namespace tflite {

// Lists the tensors, and the nodes that run, on the standard output.
inline void PrintInterpreterState(const Interpreter* interpreter) {
  const auto print = [](const char* label, const TfLiteIntArray* values) {
    std::printf("%s[", label);
    for (int i = 0; i < values->size; ++i) std::printf(i == 0 ? "%d" : ", %d", values->data[i]);
    std::printf("]");
  };
  for (int index = 0; index < static_cast<int>(interpreter->tensors_size()); ++index) {
    const TfLiteTensor* tensor = interpreter->tensor(index);
    std::printf("Tensor %d '%s': %s", index, tensor->name, TfLiteTypeGetName(tensor->type));
    print(" ", tensor->dims);
    std::printf("\n");
  }
  for (const int index : interpreter->execution_plan()) {
    const Interpreter::NodeAndRegistration* step = interpreter->node_and_registration(index);
    if (step == nullptr) continue;
    const char* name = step->second.custom_name;
    std::printf("Node %d %s:", index,
                name != nullptr ? name : DarterBuiltinName(step->second.builtin_code));
    print(" ", step->first.inputs);
    print(" -> ", step->first.outputs);
    std::printf("\n");
  }
}

}  // namespace tflite
