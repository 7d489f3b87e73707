#pragma once

// The transforms of minimal filtering along rows: five outputs of five taps come from nine
// products, which are those of two polynomials at eight points and at infinity.

#include <cstddef>
#include <cstdint>

#include "cpu/kernels/table.h"

namespace darter::cpu {

inline constexpr int kLongTile = 5;
inline constexpr int kLongPoints = 2 * kLongTile - 1;
// Points 2i and 2i + 1 are plus and minus root i. Results are within about 1e-6 of their range.
inline constexpr float kLongRoots[] = {0.25F, 0.6875F, 1.125F, 2};

// A transformed row: [point][tile][channel].
struct LongTiles {
  int32_t count = 0;
  int32_t channels = 0;
  ptrdiff_t point_stride = 0;  // In floats.
};

struct LongFilterKernels {
  // Reads 5 * count + 4 pixels.
  void (*input)(const float* pixels, const LongTiles& tiles, float* points) = nullptr;
  // Writes 5 * count pixels.
  void (*output)(const float* points, const LongTiles& tiles, float* pixels) = nullptr;
};
DARTER_DECLARE_KERNELS(LongFilterKernels)

}  // namespace darter::cpu
