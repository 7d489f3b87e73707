#pragma once

// Steps whose work is a number of independent items, which threads share.

#include <cstddef>
#include <cstdint>
#include <functional>

#include "cpu/layers/lowering.h"

namespace darter::cpu {

struct Items {
  int64_t count = 1;
  double cycles = 0;         // Of all of them.
  size_t scratch_bytes = 0;  // For each thread; 64-byte aligned, with kReadableSlack.
  std::function<void(int64_t begin, int64_t end, std::byte* scratch)> run{};
};

// Gives `step` its kernel, which replaces any reference kernel.
Status EmitItems(Lowering& lowering, Step step, Items items);

}  // namespace darter::cpu
