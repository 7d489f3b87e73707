#pragma once

// Tensors, rings and scratch share large allocations, inside which AddressSanitizer sees no
// overrun. These mark the bounds for it. In any other build they do nothing.

#include <cstddef>
#include <span>
#include <vector>

#include "stage/step.h"

namespace darter {

// What a plan leaves between neighbours.
inline constexpr size_t kFenceBytes = kSanitized ? kReadableSlack + kAlignment : 0;

// While it lives, only the parts of a buffer that were opened may be touched.
class Fence {
 public:
  explicit Fence(Buffer& buffer) : buffer_(buffer) { buffer_.UseOnly(0); }
  Fence(const Fence&) = delete;
  Fence& operator=(const Fence&) = delete;
  ~Fence() {
    if constexpr (kSanitized) CheckAndRemove();
  }

  // The `slack` bytes that follow the part may be read, but not written.
  void Open(size_t offset, size_t bytes, size_t slack) {
    if (kSanitized && bytes != 0) Mark(buffer_.data() + offset, bytes, slack);
  }

 private:
  void Mark(std::byte* part, size_t bytes, size_t slack);
  void CheckAndRemove();

  Buffer& buffer_;
  std::vector<std::span<std::byte>> slacks_;
};

}  // namespace darter
