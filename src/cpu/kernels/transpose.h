#pragma once

#include <cstddef>

#include "cpu/kernels/table.h"

namespace darter::cpu {

// `count` matrices, whose rows in the source become columns in the target. The elements of a row
// are adjacent on either side, and strides count elements.
struct Planes {
  struct Strides {
    ptrdiff_t row = 0;
    ptrdiff_t plane = 0;
  };

  ptrdiff_t count = 1;
  ptrdiff_t rows = 0;  // Of the source.
  ptrdiff_t columns = 0;
  Strides source{};
  Strides target{};
};

struct TransposeKernels {
  using Kernel = void (*)(const std::byte* source, const Planes& planes, std::byte* target);

  // Null if no kernel suits.
  Kernel (*choose)(const Planes& planes, size_t element_bytes) = nullptr;
};
DARTER_DECLARE_KERNELS(TransposeKernels)

}  // namespace darter::cpu
