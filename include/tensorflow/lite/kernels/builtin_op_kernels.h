#pragma once

// Register_ADD() and so on, which select Darter's kernels for MutableOpResolver::AddBuiltin.

#include "darter/c_api.h"

namespace tflite::ops::builtin {

#define DARTER_REGISTER(name, schema_name)              \
  inline TfLiteRegistration* Register_##schema_name() { \
    return DarterOwnKernel(kTfLiteBuiltin##name);       \
  }
DARTER_BUILTINS(DARTER_REGISTER)
#undef DARTER_REGISTER

}  // namespace tflite::ops::builtin
