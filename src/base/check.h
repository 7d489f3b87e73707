#pragma once

// How failures are made and passed up. Messages use {} placeholders, are addressed to the model's
// author, and name the value and the rule; the executor adds the node.

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <utility>

#include "darter/dtype.h"
#include "darter/shape.h"
#include "darter/status.h"

namespace darter {

// One value in a message. Type-erased, so that only one file compiles the formatting library.
struct MessageArgument {
  enum class Kind : uint8_t { kSigned, kUnsigned, kReal, kText, kInt32List, kInt64List };

  template <std::signed_integral T>
  MessageArgument(T value) : kind(Kind::kSigned), integer(value) {}
  template <std::unsigned_integral T>
  MessageArgument(T value) : kind(Kind::kUnsigned), integer(static_cast<int64_t>(value)) {}
  MessageArgument(double value) : kind(Kind::kReal), real(value) {}
  template <std::convertible_to<std::string_view> T>
  MessageArgument(const T& text) : MessageArgument(Kind::kText, std::string_view(text)) {}
  MessageArgument(DType type) : MessageArgument(Name(type)) {}
  MessageArgument(std::span<const int32_t> list) : MessageArgument(Kind::kInt32List, list) {}
  MessageArgument(std::span<const int64_t> list) : MessageArgument(Kind::kInt64List, list) {}
  MessageArgument(const Shape& shape) : MessageArgument(shape.span()) {}
  MessageArgument(const Index& index) : MessageArgument(index.span()) {}

  Kind kind;
  int64_t integer = 0;  // Also the length of a text or list.
  double real = 0;
  const void* items = nullptr;

 private:
  template <typename Range>
  MessageArgument(Kind range_kind, Range range)
      : kind(range_kind), integer(static_cast<int64_t>(range.size())), items(range.data()) {}
};

[[gnu::cold]] Status FormatFailure(StatusCode code, const char* format,
                                   std::initializer_list<MessageArgument> arguments);

template <typename... Arguments>
Status Fail(StatusCode code, const char* format, const Arguments&... arguments) {
  return FormatFailure(code, format, {MessageArgument(arguments)...});
}

template <typename... Arguments>
Status Invalid(const char* format, const Arguments&... arguments) {
  return Fail(StatusCode::kInvalid, format, arguments...);
}

template <typename... Arguments>
Status Unsupported(const char* format, const Arguments&... arguments) {
  return Fail(StatusCode::kUnsupported, format, arguments...);
}

}  // namespace darter

#define REQUIRE(condition, ...)              \
  do {                                       \
    if (!(condition)) [[unlikely]]           \
      return ::darter::Invalid(__VA_ARGS__); \
  } while (false)

#define RETURN_IF_ERROR(expression)                                          \
  do {                                                                       \
    if (::darter::Status failure = (expression); !failure.ok()) [[unlikely]] \
      return failure;                                                        \
  } while (false)

#define DARTER_JOIN_EXPANDED(a, b) a##b
#define DARTER_JOIN(a, b) DARTER_JOIN_EXPANDED(a, b)

// ASSIGN_OR_RETURN(const Shape shape, ResultOfShape());
#define ASSIGN_OR_RETURN(target, ...)                                                       \
  auto DARTER_JOIN(result_, __LINE__) = (__VA_ARGS__);                                      \
  if (!DARTER_JOIN(result_, __LINE__).ok()) return DARTER_JOIN(result_, __LINE__).status(); \
  target = *std::move(DARTER_JOIN(result_, __LINE__))
