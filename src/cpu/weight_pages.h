#pragma once

#include <cstddef>
#include <vector>

namespace darter::cpu {

// Memory for weights that stay. Taking it in huge pages halves the time to load a model, most of
// which is otherwise page faults, and spares the TLB as the weights stream by.
class WeightPages {
 public:
  WeightPages() = default;
  WeightPages(const WeightPages&) = delete;
  WeightPages& operator=(const WeightPages&) = delete;
  ~WeightPages();

  // 64-byte aligned, for a multiple of 64 bytes. Null if there is no memory.
  std::byte* Allocate(size_t bytes);
  // Gives back what is left of the last page.
  void Trim();

 private:
  struct Mapping {
    std::byte* begin;
    std::byte* next;
    std::byte* end;
  };

  std::vector<Mapping> mappings_;
};

}  // namespace darter::cpu
