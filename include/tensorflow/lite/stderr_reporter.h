#pragma once

#include <cstdio>

#include "tensorflow/lite/core/api/error_reporter.h"

namespace tflite {

struct StderrReporter : ErrorReporter {
  using ErrorReporter::Report;
  int Report(const char* format, va_list arguments) override {
    const int length = std::vfprintf(stderr, format, arguments);
    std::fputc('\n', stderr);
    return length;
  }
};

inline ErrorReporter* DefaultErrorReporter() {
  static ErrorReporter* const reporter = new StderrReporter;
  return reporter;
}

}  // namespace tflite
