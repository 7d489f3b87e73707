#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/integer_math.h"
#include "cpu/kernels/map.h"
#include "cpu/kernels/table.h"

namespace darter::cpu {

// Pools and resizes may first combine whole input rows into 32-bit lanes in `scratch`, and then the
// pixels of that. This is the room for one such row, with slack.
inline size_t WideRowBytes(size_t elements) {
  return RoundUp(static_cast<int64_t>(4 * elements), kWidestVector) + kWidestVector;
}

struct PoolArgs {
  const std::byte* const* rows = nullptr;  // Those under the window.
  int32_t row_count = 0;
  int32_t input_pixels = 0;
  int32_t channels = 0;
  int32_t size = 0;
  int32_t stride = 0;
  int32_t pad_before = 0;
  float low = 0;
  float high = 0;
  float* scratch = nullptr;  // For one input row.
  std::byte* output = nullptr;
  int32_t pixels = 0;
};

struct ResizeArgs {
  // An output pixel between the two input pixels that start at these elements. Weights are those
  // of ops::ResizeAxis; for int8 and int16 they are whole numbers.
  struct Column {
    int32_t left;
    int32_t right;
    float weight;
  };

  const std::byte* top = nullptr;
  const std::byte* bottom = nullptr;
  float down = 0;
  size_t input_elements = 0;
  int32_t channels = 0;
  const Column* columns = nullptr;
  float* scratch = nullptr;  // For two input rows.
  std::byte* output = nullptr;
  int32_t pixels = 0;
};

// A row of windows that tile a float image. Whole vectors of channels are read.
struct TapArgs {
  static constexpr int32_t kLargest = 8;

  int32_t height = 0;
  int32_t width = 0;
  int32_t pixels = 0;
  int32_t channels = 0;
  float margin = 0;  // Added to the number of a tap.
};

// `count` pieces of `bytes` each.
struct Pieces {
  size_t bytes = 0;
  size_t count = 1;
  ptrdiff_t source_stride = 0;
  ptrdiff_t target_stride = 0;
};

struct SpatialKernels {
  // Averages of bytes are exact up to this many elements, and those of int16 up to a 128th of it.
  static constexpr int64_t kLargestIntegerWindow = 1 << 15;

  ByType<void (*)(const PoolArgs& args)> max_pool, average_pool;
  ByType<void (*)(const ResizeArgs& args)> resize_bilinear;

  void (*find_taps)(const TapArgs& args, const float* const* rows, std::byte* output) = nullptr;
  // Writes one `row` of each window.
  void (*unpool)(const TapArgs& args, const float* values, const float* taps, int32_t row,
                 std::byte* output) = nullptr;

  void (*copy)(const std::byte* source, const Pieces& pieces, std::byte* target) = nullptr;
};
DARTER_DECLARE_KERNELS(SpatialKernels)

}  // namespace darter::cpu
