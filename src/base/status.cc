#include "darter/status.h"

#include <fmt/args.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <new>
#include <string>

#include "base/check.h"
#include "base/out_of_memory.h"

namespace darter {
namespace {

template <typename T>
std::string FormatList(const MessageArgument& list) {
  return fmt::format("{}", std::span(static_cast<const T*>(list.items), list.integer));
}

std::string Format(const char* format, std::initializer_list<MessageArgument> arguments) {
  fmt::dynamic_format_arg_store<fmt::format_context> store;
  for (const MessageArgument& argument : arguments) {
    using enum MessageArgument::Kind;
    switch (argument.kind) {
      case kSigned:
        store.push_back(argument.integer);
        break;
      case kUnsigned:
        store.push_back(static_cast<uint64_t>(argument.integer));
        break;
      case kReal:
        store.push_back(fmt::format("{:g}", argument.real));
        break;
      case kText:
        store.push_back(
            std::string_view(static_cast<const char*>(argument.items), argument.integer));
        break;
      case kInt32List:
        store.push_back(FormatList<int32_t>(argument));
        break;
      case kInt64List:
        store.push_back(FormatList<int64_t>(argument));
        break;
    }
  }
  return fmt::vformat(format, store);
}

}  // namespace

Status::Status(StatusCode code, std::string_view message)
    : code_(code), message_(new (std::nothrow) char[message.size() + 1]) {
  if (message_ != nullptr) message_[message.copy(message_, message.size())] = '\0';
}

Status::Status(const Status& other) {
  if (!other.ok()) *this = Status(other.code_, other.message());
}

void Status::Release() { delete[] message_; }

Status FormatFailure(StatusCode code, const char* format,
                     std::initializer_list<MessageArgument> arguments) {
  return CatchOutOfMemory([&] { return Status(code, Format(format, arguments)); });
}

}  // namespace darter
