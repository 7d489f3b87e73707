#pragma once

// Products of a matrix and one vector. Each element of the matrix is used once, so packing it would
// gain nothing: these kernels read its rows where they lie.

#include <cstddef>
#include <cstdint>

#include "cpu/kernels/epilogue.h"
#include "cpu/kernels/map.h"
#include "cpu/kernels/table.h"

namespace darter::cpu {

struct Rows {
  const std::byte* first = nullptr;
  ptrdiff_t stride = 0;  // In bytes.
  int32_t count = 0;
  int32_t length = 0;  // In elements.
};

// One for each 2^`block_bits` elements of each row, with readable slack. A block has 8 or more.
struct BlockScales {
  const float* scales = nullptr;
  int block_bits = 0;
};

// One row of a filter, and the row of an image that it slides along.
struct WindowRow {
  const std::byte* pixels = nullptr;
  const float* weights = nullptr;
};

// The channels of one pixel, and a weight for each.
struct ChannelTap {
  const std::byte* values = nullptr;
  const std::byte* weights = nullptr;
};

// Sums become outputs as those of a tile do.
struct FinishArgs {
  void* sums = nullptr;  // Whole, aligned vectors.
  int32_t count = 0;
  const int32_t* fields = nullptr;
  Epilogue epilogue{};
  const float* residual = nullptr;
  const Sample* sample = nullptr;
  std::byte* output = nullptr;
};

struct DotKernels {
  // Sets one sum for each row. The last load of a row ends where the row does, so one that is
  // shorter than a load needs readable memory before it.
  using Dots = void (*)(const Rows& rows, const void* vector, void* sums);

  int32_t lanes = 0;

  // With a float32 vector. A load is `lanes` elements.
  Dots floats = nullptr;
  Dots halves = nullptr;

  // With an int8 vector, each element of which counts as `byte_offset` more than it is. A load is
  // 4 * `lanes` elements, and sums wrap.
  int32_t byte_offset = 0;
  Dots bytes = nullptr;
  Dots symmetric_bytes = nullptr;  // For rows without -128.

  // Rows of int4 or, with scales, of int8, whose length is a multiple of 8. The int8 vector is
  // first spread, over at most two bytes for each element and three more aligned vectors.
  struct Spreading {
    void (*spread)(const int8_t* vector, size_t length, void* spread) = nullptr;
    void (*scaled)(const Rows& rows, const BlockScales& scales, const void* spread,
                   float* sums) = nullptr;
  };
  Spreading for_nibbles{};
  Spreading for_bytes{};
  Dots nibbles = nullptr;

  // One sum over the taps for each of `lanes` or more channels. Values are less `zero_point`.
  using WeighChannels = void (*)(const ChannelTap* taps, int32_t count, int32_t channels,
                                 int32_t zero_point, void* sums);
  WeighChannels weigh_floats = nullptr;
  WeighChannels weigh_bytes = nullptr;

  // As ops::TimeFilter, by the types of the state and of the weights.
  using PairedDots = void (*)(const void* state, int32_t zero_point, const void* weights,
                              size_t length, size_t count, void* sums);
  ByType<ByType<PairedDots>> paired{};

  // One sum for each of eight or more windows, which lie alike in all `rows` and are at least a
  // load long.
  void (*windows)(const Rows& windows, const WindowRow* rows, int32_t count, float* sums) = nullptr;

  // Adds up rows of floats, each times its weight.
  void (*weigh_rows)(const Rows& rows, const float* weights, float* total) = nullptr;

  void (*finish_floats)(const FinishArgs& args) = nullptr;
  void (*finish_integers)(const FinishArgs& args) = nullptr;
};
DARTER_DECLARE_KERNELS(DotKernels)

}  // namespace darter::cpu
