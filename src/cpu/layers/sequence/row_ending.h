#pragma once

// For float convolutions whose kernels only give sums.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cpu/kernels/dots.h"
#include "cpu/layers/fields.h"

namespace darter::cpu {

// Adds the bias and any residual to a row of sums, and activates them.
class RowEnding {
 public:
  // Describes `layer`, whose inputs become `source` and any residual.
  static Result<RowEnding> Create(Lowering& lowering, const Convolution& convolution,
                                  const Image& source, Layer& layer);

  // `sums` is aligned, and has readable slack.
  void Finish(const LayerCall& call, int32_t y, float* sums) const;

 private:
  decltype(DotKernels::finish_floats) finish_ = nullptr;
  Ending ending_{};
  int32_t period_ = 0;  // The columns of the ending, which are whole pixels and whole vectors.
  int32_t length_ = 0;
  bool has_residual_ = false;
};

// Whether it is float and of one group, with dense rows of taps and a residual that is not padded.
bool IsPlainFloat(const Convolution& convolution);

// The weights of such a convolution, in their order.
std::vector<float> WidenedWeights(const Convolution& convolution, Isa isa);

}  // namespace darter::cpu
