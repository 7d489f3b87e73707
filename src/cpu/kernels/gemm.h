#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/kernels/epilogue.h"
#include "cpu/kernels/form.h"
#include "cpu/kernels/table.h"

namespace darter::cpu {

// The activations that a row of output pixels reads: for each pixel, a few runs of elements.
struct Segments {
  const std::byte* const* starts = nullptr;  // Of the first pixel's runs.
  int32_t count = 0;
  int32_t length = 0;    // In elements. Integer runs are read a little past their end.
  ptrdiff_t offset = 0;  // Added to each start.
  ptrdiff_t pixel_stride = 0;
  int32_t pixels = 0;
};

// A word of a pixel's activations.
struct WordPlace {
  int32_t segment = 0;
  int32_t byte = 0;
};

// One panel of output channels, for a row of pixels.
struct GemmArgs {
  Segments input;
  // [segment][group][vector][lane] words, where a group is one float or four bytes of a run.
  // Pairs keep the four in the order 0, 2, 1, 3.
  const std::byte* weights = nullptr;
  // For quads: more groups of weights, and the word that each multiplies.
  const std::byte* more_weights = nullptr;
  const WordPlace* more_places = nullptr;
  size_t more_count = 0;
  // What each tile multiplies: its rounds or, unless this is null, its live words of floats.
  const int32_t* lists = nullptr;
  const int32_t* fields = nullptr;
  Epilogue epilogue{};

  // Floats that are added to the first `residual_channels` sums. Whole vectors are read.
  const std::byte* residual = nullptr;
  ptrdiff_t residual_stride = 0;
  int32_t residual_channels = 0;
  // Added to each integer sum of a pixel, unless null.
  const int32_t* pixel_terms = nullptr;
  Samples samples{};

  std::byte* output = nullptr;
  ptrdiff_t output_stride = 0;
  int32_t channels = 0;
};

struct GemmKernels {
  static constexpr int kMostVectors = 4;
  static constexpr int kLeastTilePixels = 4;  // In a full tile that has a list.

  struct Set {
    int32_t usual_vectors = 0;  // Per panel.
    int32_t most_vectors = 0;
    void (*panel[kMostVectors])(const GemmArgs& args) = {};  // By vectors, from one.
    // For integers: `factor` times the sum of each pixel's activations.
    void (*sum_pixels)(const Segments& input, int32_t factor, int32_t* sums) = nullptr;
    // Multiplies in registers, and returns the count of multiply-adds.
    int64_t (*spin)(int64_t rounds) = nullptr;
  };

  const Set& of(Form form) const { return sets[static_cast<int>(form)]; }

  int32_t lanes = 0;
  Form byte_form = Form::kPairs;  // The fastest for any bytes. See also layers/remainders.h.
  Set sets[kForms];
  Set wide_pairs;  // With int16 weights, so that a group is two of them.
  // Panels of quads, for the lists of kernels/rounds.h. Weights are unsigned for signed rounds.
  Set unsigned_rounds;
  Set signed_rounds;
  // For each tile that a float panel of `vectors` makes of the pixels, writes a count and then the
  // byte offsets of the words that are not zero in all of them. Returns the end of that, and writes
  // up to a vector more. Null on levels where skipping words does not pay.
  int32_t* (*list_live_words)(const Segments& input, int32_t vectors, int32_t* lists) = nullptr;
  // Writes four rows of `words` words as four adjacent columns of a matrix.
  void (*write_columns)(const uint32_t* rows, size_t words, uint32_t* matrix,
                        size_t matrix_columns) = nullptr;
};
DARTER_DECLARE_KERNELS(GemmKernels)

}  // namespace darter::cpu
