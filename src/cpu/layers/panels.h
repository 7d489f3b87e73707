#pragma once

// The weights of a dense convolution as a matrix, cut into the panels that GemmKernels multiply.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cpu/kernels/gemm.h"
#include "cpu/layers/convolution.h"
#include "cpu/weight_cache.h"

namespace darter::cpu {

// Whether quads are multiplied as in kernels/rounds.h, and how their activations are then taken.
enum class Rounds : uint8_t { kNone, kUnsigned, kSigned };

// Which weights make up the matrix. Its columns are the output channels of `pixels` adjacent
// pixels, and its rows `segments` runs, each of all the channels of `run_pixels` input pixels.
struct MatrixPlan {
  static constexpr int32_t kNoTap = -1;

  Form form = Form::kFloat;
  bool with_remainders = false;
  bool widened = false;  // Bytes are packed as int16, less their zero point.
  Rounds rounds = Rounds::kNone;
  int32_t pixels = 1;
  int32_t segments = 0;
  int32_t run_pixels = 1;
  std::vector<int32_t> taps{};  // [pixel][segment][pixel of the run]
};

struct Panel {
  int32_t first_column = 0;
  int32_t columns = 0;
  int32_t vectors = 0;
  int32_t group = 0;
  size_t offset = 0;  // Into the packed weights.
};

struct PackedMatrix {
  std::vector<Panel> panels;
  WeightCache::Shared weights;
};

// Integer weights are packed as int8, so each falls short of its real value by this.
int32_t PackedWeightsOffset(const Convolution& convolution);

// For `groups` matrices whose columns have `words` words.
std::vector<Panel> CutPanels(const GemmKernels& kernels, Form form, int32_t groups,
                             int32_t group_columns, size_t words);

// Puts the bytes of each word in the order that Form::kPairs wants.
void OrderForPairs(std::span<uint32_t> words);

Result<PackedMatrix> PackMatrix(Target& target, const Convolution& convolution,
                                const MatrixPlan& plan);

}  // namespace darter::cpu
