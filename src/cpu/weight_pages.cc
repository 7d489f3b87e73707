#include "cpu/weight_pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "cpu/integer_math.h"
#include "stage/buffer.h"

namespace darter::cpu {
namespace {

constexpr size_t kMappingBytes = 16 * kHugePageBytes;
// Clearing a huge page costs as much as faulting in this much, so small models never touch one.
constexpr size_t kInSmallPages = 192 << 10;

std::byte* RoundedUp(std::byte* address, size_t multiple) {
  return address + (-reinterpret_cast<uintptr_t>(address) & (multiple - 1));
}

}  // namespace

WeightPages::~WeightPages() {
  for (const Mapping& mapping : mappings_) munmap(mapping.begin, mapping.end - mapping.begin);
}

std::byte* WeightPages::Allocate(size_t bytes) {
  if (mappings_.empty() || std::cmp_less(mappings_.back().end - mappings_.back().next, bytes)) {
    Trim();
    const size_t size =
        RoundUp(std::max(bytes, kMappingBytes), kHugePageBytes) + 2 * kHugePageBytes;
    void* const memory =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return nullptr;
    auto* const begin = static_cast<std::byte*>(memory);
    std::byte* const huge = RoundedUp(begin + kInSmallPages, kHugePageBytes);
    PreferHugePages(huge, begin + size - huge);
    mappings_.push_back({begin, huge - kInSmallPages, begin + size});
  }
  return std::exchange(mappings_.back().next, mappings_.back().next + bytes);
}

void WeightPages::Trim() {
  if (mappings_.empty()) return;
  Mapping& mapping = mappings_.back();
  std::byte* const end = RoundedUp(mapping.next, sysconf(_SC_PAGESIZE));
  if (end < mapping.end && munmap(end, mapping.end - end) == 0) mapping.end = end;
}

}  // namespace darter::cpu
