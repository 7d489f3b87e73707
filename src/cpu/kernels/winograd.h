#pragma once

// The transforms of Winograd's minimal filtering for 3x3 windows. A tile of `size` x `size` outputs
// comes from (size + 2)^2 elementwise products instead of 9 * size^2.

#include <cstddef>
#include <cstdint>

#include "cpu/kernels/epilogue.h"
#include "cpu/kernels/table.h"

namespace darter::cpu {

// Tiles of four evaluate polynomials at 0, plus and minus these, and infinity. They round several
// times less than the usual 1 and 2.
inline constexpr float kWinogradNear = 0.625F;
inline constexpr float kWinogradFar = 1.5F;

// A row of transformed tiles: [tile][point][channel], with room for whole vectors of channels.
struct WinogradTiles {
  int32_t count = 0;
  int32_t channels = 0;
  ptrdiff_t point_stride = 0;
  ptrdiff_t tile_stride = 0;
};

struct WinogradOutputArgs {
  WinogradTiles tiles{};
  const std::byte* products = nullptr;
  const int32_t* fields = nullptr;
  Epilogue epilogue{};
  const Sample* sample = nullptr;  // Under dynamic range.
  // For each row of a tile. Null rows are skipped, and null residuals are not added.
  std::byte* rows[4] = {};
  const std::byte* residuals[4] = {};
  int32_t pixels = 0;
};

struct WinogradKernels {
  struct Transforms {
    int32_t size = 0;
    // From size + 2 padded rows.
    void (*input)(const std::byte* const* rows, const WinogradTiles& tiles,
                  std::byte* output) = nullptr;
    void (*output)(const WinogradOutputArgs& args) = nullptr;
  };

  Transforms floats[2];
  // From int16 to int16, and from int32 sums that are four times too large. It is exact.
  Transforms integers;
};
DARTER_DECLARE_KERNELS(WinogradKernels)

}  // namespace darter::cpu
