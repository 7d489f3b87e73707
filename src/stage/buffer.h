#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>

#include "darter/status.h"
#include "stage/poison.h"

namespace darter {

inline constexpr size_t kAlignment = 64;

constexpr size_t AlignedSize(size_t bytes) {
  return (bytes + kAlignment - 1) / kAlignment * kAlignment;
}

inline constexpr size_t kHugePageBytes = 2 << 20;

// A hint, for memory that starts at a huge page and will be used up to some point.
void PreferHugePages(void* memory, size_t bytes);

// An error if `bytes` is past the limit for one allocation, which DARTER_MAX_ALLOCATION can set.
Status CheckAllocation(size_t bytes);

// Aligned heap memory. The pages of a large one cost nothing until they are written.
class Buffer {
 public:
  Buffer() = default;
  static Result<Buffer> Uninitialized(size_t bytes);
  static Result<Buffer> Zeroed(size_t bytes);

  // Null only for a default-constructed buffer.
  std::byte* data() const;
  size_t size() const { return size_; }

  // Makes the size at least `bytes`. Growing loses the contents, and failing changes nothing.
  Status Reserve(size_t bytes);

  // Has a sanitizer report any access past the first `bytes`, until the next call.
  void UseOnly(size_t bytes) {
    Poison(data(), size_);
    Unpoison(data(), bytes);
  }

 private:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };
  static Result<Buffer> Adopt(void* memory, size_t bytes, size_t spare);

  std::unique_ptr<void, Free> memory_;
  size_t size_ = 0;
};

inline std::byte* Buffer::data() const {
  const auto address = reinterpret_cast<size_t>(memory_.get());
  return static_cast<std::byte*>(memory_.get()) + (AlignedSize(address) - address);
}

}  // namespace darter
