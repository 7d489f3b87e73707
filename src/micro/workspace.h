#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/check.h"
#include "darter/micro.h"

namespace darter::micro {

inline Status RequireAligned(const void* memory, const char* role) {
  REQUIRE(reinterpret_cast<uintptr_t>(memory) % kAlignment == 0,
          "the {} must be aligned to {} bytes", role, kAlignment);
  return {};
}

// Hands out zeroed pieces of an arena: those that are kept from its start, and borrowed ones from
// its end. After one request has failed, all do.
class Workspace {
 public:
  explicit Workspace(std::span<std::byte> arena) : arena_(arena) {}

  Result<void*> Keep(uint64_t bytes, size_t alignment = kAlignment);
  template <typename T>
  Result<std::span<T>> Keep(size_t count) {
    ASSIGN_OR_RETURN(void* memory, Keep(uint64_t{count} * sizeof(T), alignof(T)));
    return std::span<T>(static_cast<T*>(memory), count);
  }

  // Takes back what was kept from there on.
  void Drop(const void* first) { kept_ = static_cast<const std::byte*>(first) - start(); }

  // Until the end of the innermost Loan.
  Result<void*> Borrow(uint64_t bytes);
  template <typename T>
  Result<std::span<T>> Borrow(size_t count) {
    ASSIGN_OR_RETURN(void* memory, Borrow(uint64_t{count} * sizeof(T)));
    return std::span<T>(static_cast<T*>(memory), count);
  }

  class Loan {
   public:
    explicit Loan(Workspace& workspace) : workspace_(workspace), before_(workspace.borrowed_) {}
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() { workspace_.borrowed_ = before_; }

   private:
    Workspace& workspace_;
    size_t before_;
  };

  std::byte* start() const { return arena_.data(); }
  size_t kept() const;
  // The most that was asked for at once.
  size_t peak() const { return peak_; }
  Status status() const;

 private:
  Status Reach(uint64_t bytes);

  std::span<std::byte> arena_;
  size_t kept_ = 0;
  size_t borrowed_ = 0;
  size_t peak_ = 0;
};

}  // namespace darter::micro
