#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/kernels/epilogue.h"
#include "cpu/kernels/form.h"
#include "cpu/kernels/table.h"

namespace darter::cpu {

// One row of output. Each channel of each input pixel is one word, and a segment is a row of
// adjacent taps. Whole vectors of channels are read.
struct DepthwiseArgs {
  const std::byte* const* segments = nullptr;  // Each at its input pixel 0.
  int32_t segment_count = 0;
  ptrdiff_t input_stride = 0;
  int32_t input_pixels = 0;
  // Pixels outside the input count as zero. Fewer than the taps of a segment may be, on each side.
  int32_t pad_before = 0;

  const std::byte* weights = nullptr;  // [vector of channels][segment][tap][lane] words.
  ptrdiff_t weights_stride = 0;        // From one vector of channels to the next.
  const int32_t* fields = nullptr;
  Epilogue epilogue{};
  const Sample* sample = nullptr;

  std::byte* output = nullptr;
  ptrdiff_t output_stride = 0;
  int32_t pixels = 0;
  int32_t channels = 0;
};

struct DepthwiseKernels {
  using Row = void (*)(const DepthwiseArgs& args);

  // Null for a segment that has no kernel. There is always one for a single tap with stride 1.
  Row (*find)(Form form, int32_t taps, int32_t stride) = nullptr;
};
DARTER_DECLARE_KERNELS(DepthwiseKernels)

}  // namespace darter::cpu
