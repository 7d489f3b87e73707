#include "c_api/reporter.h"

#include <cstdio>
#include <new>
#include <string>

namespace darter::c_api {
namespace {

void Call(const Reporter* reporter, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  reporter->function(reporter->user_data, format, arguments);
  va_end(arguments);
}

}  // namespace

TfLiteStatus Reporter::Tell(const Status& failure) const {
  // Some bindings cannot pass a va_list on, so the format is the message.
  std::string text;
  try {
    for (const char c : failure.message()) text.append(c == '%' && function != nullptr ? 2 : 1, c);
  } catch (const std::bad_alloc&) {
    text.clear();
  }
  // A status, too, is empty if there was no memory for its message.
  const char* const message = text.empty() ? "memory ran out" : text.c_str();
  if (function != nullptr) {
    Call(this, message);
  } else {
    std::fprintf(stderr, "darter: %s\n", message);
  }
  return failure.code() == StatusCode::kCancelled ? kTfLiteCancelled : kTfLiteError;
}

}  // namespace darter::c_api
