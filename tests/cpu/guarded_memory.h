#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <span>

namespace darter::test {

// Bytes that start or end at a page whose every access is a fault.
class GuardedMemory {
 public:
  enum class Edge { kStart, kEnd };

  GuardedMemory(size_t bytes, Edge edge) {
    const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    const size_t usable = (bytes + page - 1) / page * page;
    void* const pages =
        mmap(nullptr, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mapping_ = {static_cast<std::byte*>(pages), usable + 2 * page};
    mprotect(&mapping_[page], usable, PROT_READ | PROT_WRITE);
    bytes_ = mapping_.subspan(edge == Edge::kStart ? page : page + usable - bytes, bytes);
  }
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;
  ~GuardedMemory() { munmap(mapping_.data(), mapping_.size()); }

  std::span<std::byte> bytes() const { return bytes_; }

 private:
  std::span<std::byte> mapping_;
  std::span<std::byte> bytes_;
};

}  // namespace darter::test
