#pragma once

// Copiers for runs of bytes. A loop that is compiled for one of them moves a short run with a load
// and a store or two, where a call to memcpy would cost several times as much.

#include <cstddef>
#include <cstring>

namespace darter::ops {

template <size_t kBytes>
struct ExactRun {
  static constexpr size_t kSize = kBytes;
  void operator()(std::byte* to, const std::byte* from) const { std::memcpy(to, from, kBytes); }
};

// From kPart to twice kPart bytes, as a head and a tail that may overlap.
template <size_t kPart>
struct ShortRun {
  size_t bytes;
  void operator()(std::byte* to, const std::byte* from) const {
    std::memcpy(to, from, kPart);
    std::memcpy(to + bytes - kPart, from + bytes - kPart, kPart);
  }
};

struct LongRun {
  size_t bytes;
  void operator()(std::byte* to, const std::byte* from) const { std::memcpy(to, from, bytes); }
};

// Calls visit(copier) with the best copier for a positive number of bytes.
template <typename Visitor>
void VisitRun(size_t bytes, Visitor&& visit) {
  if (bytes == 1) return visit(ExactRun<1>{});
  if (bytes == 2) return visit(ExactRun<2>{});
  if (bytes == 3) return visit(ShortRun<2>{bytes});
  if (bytes == 4) return visit(ExactRun<4>{});
  if (bytes < 8) return visit(ShortRun<4>{bytes});
  if (bytes == 8) return visit(ExactRun<8>{});
  if (bytes <= 16) return visit(ShortRun<8>{bytes});
  if (bytes <= 32) return visit(ShortRun<16>{bytes});
  if (bytes <= 64) return visit(ShortRun<32>{bytes});
  return visit(LongRun{bytes});
}

}  // namespace darter::ops
