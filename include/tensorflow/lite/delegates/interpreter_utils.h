#pragma once

#include "tensorflow/lite/interpreter.h"

namespace tflite::delegates {

class InterpreterUtils {
 public:
  // If a delegate fails, the CPU finishes the run and takes over for good. The status is then
  // kTfLiteDelegateError, and the outputs and the state are valid.
  static TfLiteStatus InvokeWithCPUFallback(Interpreter* interpreter) {
    return DarterInterpreterInvokeWithFallback(interpreter->c_interpreter());
  }
};

}  // namespace tflite::delegates
