#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "darter/c_api.h"

namespace tflite {

// One entry point of an interpreter, which owns it.
class SignatureRunner {
 public:
  using Indices = std::map<std::string, uint32_t>;  // Of tensors, by the names of their ports.

  SignatureRunner(TfLiteSignatureRunner* runner, std::string key)
      : runner_(runner), key_(std::move(key)) {
    for (size_t i = 0; i < TfLiteSignatureRunnerGetInputCount(runner); ++i) {
      input_names_.push_back(TfLiteSignatureRunnerGetInputName(runner, static_cast<int>(i)));
      inputs_[input_names_[i]] = DarterSignatureRunnerGetInputIndex(runner, input_names_[i]);
    }
    for (size_t i = 0; i < TfLiteSignatureRunnerGetOutputCount(runner); ++i) {
      output_names_.push_back(TfLiteSignatureRunnerGetOutputName(runner, static_cast<int>(i)));
      outputs_[output_names_[i]] = DarterSignatureRunnerGetOutputIndex(runner, output_names_[i]);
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
  TfLiteStatus SetCustomAllocationForInputTensor(const char* name,
                                                 const TfLiteCustomAllocation& allocation,
                                                 int64_t flags = kTfLiteCustomAllocationFlagsNone) {
    return Place(DarterSignatureRunnerGetInputIndex(runner_, name), allocation, flags);
  }
  TfLiteStatus SetCustomAllocationForOutputTensor(
      const char* name, const TfLiteCustomAllocation& allocation,
      int64_t flags = kTfLiteCustomAllocationFlagsNone) {
    return Place(DarterSignatureRunnerGetOutputIndex(runner_, name), allocation, flags);
  }
  TfLiteStatus AllocateTensors() { return TfLiteSignatureRunnerAllocateTensors(runner_); }
  TfLiteStatus Invoke() { return TfLiteSignatureRunnerInvoke(runner_); }
  TfLiteStatus Cancel() { return TfLiteSignatureRunnerCancel(runner_); }

 private:
  friend class Interpreter;

  TfLiteStatus Place(int index, const TfLiteCustomAllocation& allocation, int64_t flags) {
    if (index < 0) return kTfLiteError;
    return DarterSignatureRunnerSetCustomAllocation(runner_, index, &allocation, flags);
  }

  TfLiteSignatureRunner* runner_;
  std::string key_;
  std::vector<const char*> input_names_;
  std::vector<const char*> output_names_;
  Indices inputs_;
  Indices outputs_;
};

}  // namespace tflite
