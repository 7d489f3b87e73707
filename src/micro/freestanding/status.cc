// Status for programs with no heap, in place of base/status.cc. All failures share one buffer, so a
// message lasts until the next failure.

#include "darter/status.h"

#include <algorithm>
#include <cmath>

#include "base/check.h"

namespace darter {
namespace {

constexpr size_t kMessageBytes = 160;
char latest_message[kMessageBytes];

// Drops what does not fit.
class Message {
 public:
  std::string_view text() const { return {text_, size_}; }

  void Put(char c) {
    if (size_ < sizeof(text_)) text_[size_++] = c;
  }

  void Put(const MessageArgument& argument) {
    using enum MessageArgument::Kind;
    const auto count = static_cast<size_t>(argument.integer);
    if (argument.kind == kSigned) {
      PutSigned(argument.integer);
    } else if (argument.kind == kUnsigned) {
      PutUnsigned(argument.integer);
    } else if (argument.kind == kReal) {
      PutReal(static_cast<float>(argument.real));
    } else if (argument.kind == kText) {
      PutText({static_cast<const char*>(argument.items), count});
    } else {
      Put('[');
      for (size_t i = 0; i < count; ++i) {
        if (i > 0) PutText(", ");
        PutSigned(argument.kind == kInt32List ? static_cast<const int32_t*>(argument.items)[i]
                                              : static_cast<const int64_t*>(argument.items)[i]);
      }
      Put(']');
    }
  }

 private:
  void PutText(std::string_view text) {
    for (const char c : text) Put(c);
  }

  void PutUnsigned(uint64_t value) {
    if (value >= 10) PutUnsigned(value / 10);
    Put(static_cast<char>('0' + value % 10));
  }

  void PutSigned(int64_t value) {
    if (value < 0) Put('-');
    PutUnsigned(value < 0 ? -static_cast<uint64_t>(value) : value);
  }

  // As an integer of up to five digits and a power of ten.
  void PutReal(float value) {
    if (value < 0) Put('-');
    value = std::fabs(value);
    if (!std::isfinite(value)) {
      PutText(std::isnan(value) ? "nan" : "inf");
      return;
    }
    int exponent = 0;
    for (; value >= 1e5F; ++exponent) value /= 10;
    for (; value < 1e4F && value != static_cast<float>(static_cast<int>(value)); --exponent) {
      value *= 10;
    }
    PutUnsigned(static_cast<uint32_t>(value));
    if (exponent == 0) return;
    Put('e');
    PutSigned(exponent);
  }

  char text_[kMessageBytes - 1];
  size_t size_ = 0;
};

}  // namespace

Status::Status(StatusCode code, std::string_view message) : code_(code), message_(latest_message) {
  const size_t size = std::min(message.size(), kMessageBytes - 1);
  std::char_traits<char>::move(message_, message.data(), size);
  message_[size] = '\0';
}

Status::Status(const Status& other) = default;

void Status::Release() { message_ = nullptr; }

Status FormatFailure(StatusCode code, const char* format,
                     std::initializer_list<MessageArgument> arguments) {
  Message message;
  const MessageArgument* next = arguments.begin();
  for (; *format != '\0'; ++format) {
    if (format[0] == '{' && format[1] == '}' && next != arguments.end()) {
      message.Put(*next++);
      ++format;
    } else {
      message.Put(*format);
    }
  }
  return {code, message.text()};
}

}  // namespace darter
