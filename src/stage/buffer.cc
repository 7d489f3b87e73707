#include "stage/buffer.h"

#include <sys/mman.h>

#include "base/check.h"

namespace darter {

void PreferHugePages([[maybe_unused]] void* memory, [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
  madvise(memory, bytes / kHugePageBytes * kHugePageBytes, MADV_HUGEPAGE);
#endif
}

Result<Buffer> Buffer::Uninitialized(size_t bytes) {
  if (bytes < kHugePageBytes) return Adopt(std::malloc(bytes + kAlignment), bytes);
  void* memory = nullptr;
  if (posix_memalign(&memory, kHugePageBytes, bytes) == 0) PreferHugePages(memory, bytes);
  return Adopt(memory, bytes);
}

Result<Buffer> Buffer::Zeroed(size_t bytes) {
  return Adopt(std::calloc(bytes + kAlignment, 1), bytes);
}

Result<Buffer> Buffer::Adopt(void* memory, size_t bytes) {
  if (memory == nullptr) {
    return Fail(StatusCode::kOutOfMemory, "{} bytes of memory could not be allocated", bytes);
  }
  Buffer buffer;
  buffer.memory_.reset(memory);
  buffer.size_ = bytes;
  return buffer;
}

Status Buffer::Reserve(size_t bytes) {
  if (memory_ != nullptr && bytes <= size_) return {};
  ASSIGN_OR_RETURN(*this, Uninitialized(bytes));
  return {};
}

}  // namespace darter
