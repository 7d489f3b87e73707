#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "darter/c_api.h"

namespace tflite {

// One entry point of an interpreter, which owns it.
class SignatureRunner {
 public:
  SignatureRunner(TfLiteSignatureRunner* runner, std::string key)
      : runner_(runner), key_(std::move(key)) {
    for (size_t i = 0; i < TfLiteSignatureRunnerGetInputCount(runner); ++i) {
      input_names_.push_back(TfLiteSignatureRunnerGetInputName(runner, static_cast<int>(i)));
    }
    for (size_t i = 0; i < TfLiteSignatureRunnerGetOutputCount(runner); ++i) {
      output_names_.push_back(TfLiteSignatureRunnerGetOutputName(runner, static_cast<int>(i)));
    }
  }
  SignatureRunner(const SignatureRunner&) = delete;
  SignatureRunner& operator=(const SignatureRunner&) = delete;
  ~SignatureRunner() { TfLiteSignatureRunnerDelete(runner_); }

  const std::string& signature_key() const { return key_; }
  size_t input_size() const { return input_names_.size(); }
  size_t output_size() const { return output_names_.size(); }
  const std::vector<const char*>& input_names() const { return input_names_; }
  const std::vector<const char*>& output_names() const { return output_names_; }

  TfLiteTensor* input_tensor(const char* name) {
    return TfLiteSignatureRunnerGetInputTensor(runner_, name);
  }
  const TfLiteTensor* output_tensor(const char* name) const {
    return TfLiteSignatureRunnerGetOutputTensor(runner_, name);
  }

  TfLiteStatus ResizeInputTensor(const char* name, const std::vector<int>& dims) {
    return TfLiteSignatureRunnerResizeInputTensor(runner_, name, dims.data(),
                                                  static_cast<int>(dims.size()));
  }
  TfLiteStatus ResizeInputTensorStrict(const char* name, const std::vector<int>& dims) {
    return DarterSignatureRunnerResizeInputTensorStrict(runner_, name, dims.data(),
                                                        static_cast<int>(dims.size()));
  }
  TfLiteStatus AllocateTensors() { return TfLiteSignatureRunnerAllocateTensors(runner_); }
  TfLiteStatus Invoke() { return TfLiteSignatureRunnerInvoke(runner_); }
  TfLiteStatus Cancel() { return TfLiteSignatureRunnerCancel(runner_); }

 private:
  TfLiteSignatureRunner* runner_;
  std::string key_;
  std::vector<const char*> input_names_;
  std::vector<const char*> output_names_;
};

}  // namespace tflite
