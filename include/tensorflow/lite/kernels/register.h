#pragma once

#include "tensorflow/lite/model.h"
#include "tensorflow/lite/op_resolver.h"

namespace tflite::ops::builtin {

// All of Darter's operators, on its fast backend.
class BuiltinOpResolver : public MutableOpResolver {
 public:
  BuiltinOpResolver() { builtins_ = Builtins::kFast; }
};

class BuiltinOpResolverWithoutDefaultDelegates : public BuiltinOpResolver {};
class BuiltinOpResolverWithXNNPACK : public BuiltinOpResolver {};

class BuiltinRefOpResolver : public MutableOpResolver {
 public:
  BuiltinRefOpResolver() { builtins_ = Builtins::kReference; }
};

}  // namespace tflite::ops::builtin
