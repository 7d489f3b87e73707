#include "stage/buffer.h"

#include <sys/mman.h>

#include <cstdint>

#include "base/check.h"

namespace darter {

Status CheckAllocation(size_t bytes) {
  static const uint64_t kLimit = [] {
    const char* const variable = std::getenv("DARTER_MAX_ALLOCATION");
    const uint64_t chosen = variable != nullptr ? std::strtoull(variable, nullptr, 10) : 0;
    return chosen != 0 ? chosen : uint64_t{16} << 30;
  }();
  if (bytes <= kLimit) return {};
  return Fail(StatusCode::kOutOfMemory,
              "{} bytes in one piece are past the limit of {}, which DARTER_MAX_ALLOCATION sets",
              bytes, kLimit);
}

void PreferHugePages([[maybe_unused]] void* memory, [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
  madvise(memory, bytes / kHugePageBytes * kHugePageBytes, MADV_HUGEPAGE);
#endif
}

Result<Buffer> Buffer::Uninitialized(size_t bytes) {
  RETURN_IF_ERROR(CheckAllocation(bytes));
  if (bytes < kHugePageBytes) return Adopt(std::malloc(bytes + kAlignment), bytes, kAlignment);
  void* memory = nullptr;
  if (posix_memalign(&memory, kHugePageBytes, bytes) == 0) PreferHugePages(memory, bytes);
  return Adopt(memory, bytes, 0);
}

Result<Buffer> Buffer::Zeroed(size_t bytes) {
  RETURN_IF_ERROR(CheckAllocation(bytes));
  return Adopt(std::calloc(bytes + kAlignment, 1), bytes, kAlignment);
}

Result<Buffer> Buffer::Adopt(void* memory, size_t bytes, size_t spare) {
  if (memory == nullptr) {
    return Fail(StatusCode::kOutOfMemory, "{} bytes of memory could not be allocated", bytes);
  }
  Buffer buffer;
  buffer.memory_.reset(memory);
  buffer.size_ = bytes;
  Poison(memory, bytes + spare);
  buffer.UseOnly(bytes);
  return buffer;
}

Status Buffer::Reserve(size_t bytes) {
  if (memory_ != nullptr && bytes <= size_) return {};
  ASSIGN_OR_RETURN(*this, Uninitialized(bytes));
  return {};
}

}  // namespace darter
