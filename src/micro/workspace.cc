#include "micro/workspace.h"

#include <algorithm>

#include "micro/records.h"

namespace darter::micro {

Result<void*> Workspace::Keep(uint64_t bytes, size_t alignment) {
  const size_t offset = (kept_ + alignment - 1) / alignment * alignment;
  RETURN_IF_ERROR(Reach(AlignUp(offset + bytes) + borrowed_));
  std::fill(start() + kept_, start() + offset + bytes, std::byte{0});
  kept_ = offset + bytes;
  return start() + offset;
}

Result<void*> Workspace::Borrow(uint64_t bytes) {
  RETURN_IF_ERROR(Reach(kept() + borrowed_ + AlignUp(bytes)));
  borrowed_ += AlignUp(bytes);
  std::byte* memory = start() + arena_.size() / kAlignment * kAlignment - borrowed_;
  std::fill_n(memory, bytes, std::byte{0});
  return memory;
}

size_t Workspace::kept() const { return AlignUp(kept_); }

Status Workspace::status() const {
  if (peak_ > kMaxBytes) return Unsupported("its plan takes more than {} bytes", kMaxBytes);
  if (peak_ <= arena_.size()) return {};
  return Fail(StatusCode::kOutOfMemory, "the arena has {} bytes, but at least {} are needed",
              arena_.size(), peak_);
}

Status Workspace::Reach(uint64_t bytes) {
  RETURN_IF_ERROR(status());
  peak_ = std::max(peak_, static_cast<size_t>(std::min<uint64_t>(bytes, kMaxBytes + 1)));
  return status();
}

}  // namespace darter::micro
