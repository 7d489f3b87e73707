#pragma once

// Exact byte products on AVX2, which has no dot product. Its byte multiply is half as fast again as
// that of int16 if four products may be added in 16 bits, and activations are seldom too large for
// that. A round is eight bytes from each pixel of a tile. One whose sums might overflow is listed
// as two or four smaller ones that add up to it.

#include <cstdint>

#include "cpu/kernels/gemm.h"

namespace darter::cpu {

// An entry of a tile's list, which starts with their count.
struct Round {
  static constexpr int kBytes = 8;
  static constexpr int kPixels = 4;
  static constexpr int kMostParts = 4;

  int32_t weights;  // Their offset in a panel of one vector.
  uint8_t activations[kPixels][kBytes];
};

// Twice the dot product of a pair of magnitudes with the negative of a pair of these bounds its
// products with the weights of any output: `first` if its first is the larger, or else `second`.
struct RoundLimits {
  int8_t first[Round::kBytes];
  int8_t second[Round::kBytes];
};

struct RoundArgs {
  Segments input;  // Runs are whole rounds.
  uint8_t flip = 0;
  const RoundLimits* limits = nullptr;
  // As GemmKernels::Set::sum_pixels, unless `sums` is null.
  int32_t factor = 0;
  int32_t* sums = nullptr;
};

// One operand is signed and the other is not. They are null on other levels.
struct RoundKernels {
  using List = int32_t* (*)(const RoundArgs& args, int32_t* lists);  // Returns their end.

  List list_unsigned = nullptr;
  List list_signed = nullptr;
};
DARTER_DECLARE_KERNELS(RoundKernels)

}  // namespace darter::cpu
