#include "base/allocations.h"

#include <malloc.h>

#include <atomic>
#include <cstdlib>
#include <new>

namespace darter::test {
namespace {

thread_local Shortage* shortage = nullptr;
std::atomic<int64_t> live_bytes = 0;

void Count(void* memory, int64_t sign) {
  live_bytes.fetch_add(sign * static_cast<int64_t>(malloc_usable_size(memory)),
                       std::memory_order_relaxed);
}

}  // namespace

int64_t LiveBytes() { return live_bytes; }

Shortage::Shortage(int failing, bool lasting) : left_(failing), lasting_(lasting) {
  shortage = this;
}
Shortage::~Shortage() { shortage = nullptr; }

bool Shortage::Strikes() {
  --left_;
  return lasting_ ? left_ <= 0 : left_ == 0;
}

}  // namespace darter::test

void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  void* const memory = std::malloc(bytes);
  darter::test::Count(memory, 1);
  return memory;
}
void* operator new(size_t bytes) {
  darter::test::Shortage* const shortage = darter::test::shortage;
  if (shortage != nullptr && shortage->Strikes()) throw std::bad_alloc();
  void* const memory = operator new(bytes, std::nothrow);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void operator delete(void* memory) noexcept {
  darter::test::Count(memory, -1);
  std::free(memory);
}
void operator delete(void* memory, size_t /*bytes*/) noexcept { operator delete(memory); }
