#pragma once

#include <cstddef>
#include <memory>

#include "tensorflow/lite/c/c_api.h"
#include "tensorflow/lite/stderr_reporter.h"

namespace tflite {

// Every way of building one verifies the model, and gives null after reporting a fault. The
// reporter, and a buffer, must outlive the interpreters.
class FlatBufferModel {
 public:
  static std::unique_ptr<FlatBufferModel> BuildFromFile(const char* path,
                                                        ErrorReporter* reporter = nullptr) {
    reporter = reporter != nullptr ? reporter : DefaultErrorReporter();
    return Adopt(TfLiteModelCreateFromFileWithErrorReporter(path, ErrorReporter::Forward, reporter),
                 reporter);
  }
  static std::unique_ptr<FlatBufferModel> BuildFromBuffer(const char* data, size_t size,
                                                          ErrorReporter* reporter = nullptr) {
    reporter = reporter != nullptr ? reporter : DefaultErrorReporter();
    return Adopt(TfLiteModelCreateWithErrorReporter(data, size, ErrorReporter::Forward, reporter),
                 reporter);
  }
  static std::unique_ptr<FlatBufferModel> VerifyAndBuildFromFile(
      const char* path, std::nullptr_t /*verifier*/ = nullptr, ErrorReporter* reporter = nullptr) {
    return BuildFromFile(path, reporter);
  }
  static std::unique_ptr<FlatBufferModel> VerifyAndBuildFromBuffer(
      const char* data, size_t size, std::nullptr_t /*verifier*/ = nullptr,
      ErrorReporter* reporter = nullptr) {
    return BuildFromBuffer(data, size, reporter);
  }

  FlatBufferModel(const FlatBufferModel&) = delete;
  FlatBufferModel& operator=(const FlatBufferModel&) = delete;
  ~FlatBufferModel() { TfLiteModelDelete(model_); }

  bool initialized() const { return model_ != nullptr; }
  ErrorReporter* error_reporter() const { return reporter_; }
  const TfLiteModel* c_model() const { return model_; }

 private:
  FlatBufferModel(TfLiteModel* model, ErrorReporter* reporter)
      : model_(model), reporter_(reporter) {}

  static std::unique_ptr<FlatBufferModel> Adopt(TfLiteModel* model, ErrorReporter* reporter) {
    return std::unique_ptr<FlatBufferModel>(
        model == nullptr ? nullptr : new FlatBufferModel(model, reporter));
  }

  TfLiteModel* model_;
  ErrorReporter* reporter_;
};

}  // namespace tflite
