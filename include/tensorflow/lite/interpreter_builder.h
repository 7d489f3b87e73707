#pragma once

#include <memory>

#include "tensorflow/lite/interpreter.h"
#include "tensorflow/lite/model_builder.h"
#include "tensorflow/lite/op_resolver.h"

namespace tflite {

class InterpreterOptions {
 public:
  void SetPreserveAllTensors(bool preserve = true) { preserve_all_tensors_ = preserve; }
  bool GetPreserveAllTensors() const { return preserve_all_tensors_; }

 private:
  bool preserve_all_tensors_ = false;
};

// The model and the resolver must outlive the builder, and a delegate the interpreters.
class InterpreterBuilder {
 public:
  InterpreterBuilder(const FlatBufferModel& model, const OpResolver& resolver,
                     const InterpreterOptions* options = nullptr)
      : model_(model) {
    TfLiteInterpreterOptionsSetErrorReporter(options_, ErrorReporter::Forward,
                                             model.error_reporter());
    TfLiteInterpreterOptionsSetOpResolver(options_, FindBuiltin, FindCustom,
                                          const_cast<OpResolver*>(&resolver));
    if (resolver.builtins_ == OpResolver::Builtins::kReference)
      DarterInterpreterOptionsUseReferenceKernels(options_);
    if (options != nullptr && options->GetPreserveAllTensors())
      DarterInterpreterOptionsKeepAllTensors(options_);
  }
  InterpreterBuilder(const InterpreterBuilder&) = delete;
  InterpreterBuilder& operator=(const InterpreterBuilder&) = delete;
  ~InterpreterBuilder() { TfLiteInterpreterOptionsDelete(options_); }

  TfLiteStatus SetNumThreads(int threads) {
    TfLiteInterpreterOptionsSetNumThreads(options_, threads);
    return threads >= -1 ? kTfLiteOk : kTfLiteError;
  }
  void AddDelegate(TfLiteDelegate* delegate) {
    TfLiteInterpreterOptionsAddDelegate(options_, delegate);
  }

  TfLiteStatus operator()(std::unique_ptr<Interpreter>* interpreter) {
    TfLiteInterpreter* const created = TfLiteInterpreterCreate(model_.c_model(), options_);
    interpreter->reset(created == nullptr ? nullptr
                                          : new Interpreter(created, model_.error_reporter()));
    return created == nullptr ? kTfLiteError : kTfLiteOk;
  }
  TfLiteStatus operator()(std::unique_ptr<Interpreter>* interpreter, int threads) {
    TfLiteInterpreterOptionsSetNumThreads(options_, threads);
    return (*this)(interpreter);
  }

 private:
  static const TfLiteRegistration* FindBuiltin(void* resolver, TfLiteBuiltinOperator code,
                                               int version) {
    return static_cast<OpResolver*>(resolver)->FindOp(static_cast<BuiltinOperator>(code), version);
  }
  static const TfLiteRegistration* FindCustom(void* resolver, const char* name, int version) {
    const TfLiteRegistration* found = static_cast<OpResolver*>(resolver)->FindOp(name, version);
    return found != nullptr ? found : DarterOwnKernel(kTfLiteBuiltinCustom);
  }

  const FlatBufferModel& model_;
  TfLiteInterpreterOptions* options_ = TfLiteInterpreterOptionsCreate();
};

}  // namespace tflite
