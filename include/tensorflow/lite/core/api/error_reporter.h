#pragma once

#include <cstdarg>

namespace tflite {

class ErrorReporter {
 public:
  virtual ~ErrorReporter() = default;

  virtual int Report(const char* format, va_list arguments) = 0;
  int Report(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int result = Report(format, arguments);
    va_end(arguments);
    return result;
  }

  // For the C interface, with the reporter as its user data.
  static void Forward(void* reporter, const char* format, va_list arguments) {
    static_cast<ErrorReporter*>(reporter)->Report(format, arguments);
  }
};

}  // namespace tflite

#define TF_LITE_REPORT_ERROR(reporter, ...) \
  static_cast<::tflite::ErrorReporter*>(reporter)->Report(__VA_ARGS__)
