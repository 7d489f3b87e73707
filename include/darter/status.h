#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "darter/export.h"

namespace darter {

enum class StatusCode : uint8_t {
  kOk,
  kInvalid,      // The model, an argument or a value breaks a rule.
  kUnsupported,  // Valid, but not implemented.
  kIo,
  kOutOfMemory,  // An allocation failed, or a stated limit was passed.
  kCancelled,
};

// Success, or a code and one sentence. Only a failure touches the heap.
class [[nodiscard]] DARTER_API Status {
 public:
  Status() = default;
  Status(StatusCode code, std::string_view message);
  Status(const Status& other);
  Status(Status&& other) noexcept
      : code_(other.code_), message_(std::exchange(other.message_, nullptr)) {}
  Status& operator=(Status other) noexcept {
    code_ = other.code_;
    std::swap(message_, other.message_);
    return *this;
  }
  ~Status() {
    if (message_ != nullptr) Release();
  }

  bool ok() const { return code_ == StatusCode::kOk; }
  StatusCode code() const { return code_; }
  std::string_view message() const { return message_ != nullptr ? message_ : ""; }

 private:
  void Release();

  StatusCode code_ = StatusCode::kOk;
  char* message_ = nullptr;
};

// A value, or the failure that took its place. Reading the value requires ok().
template <typename T>
class [[nodiscard]] Result {
 public:
  Result(T value) : value_(std::move(value)) {}
  Result(Status failure) : status_(std::move(failure)) {}

  bool ok() const { return value_.has_value(); }
  const Status& status() const { return status_; }

  T& operator*() & { return *value_; }
  const T& operator*() const& { return *value_; }
  T&& operator*() && { return *std::move(value_); }
  T* operator->() { return &*value_; }
  const T* operator->() const { return &*value_; }

 private:
  Status status_;
  std::optional<T> value_;
};

}  // namespace darter
