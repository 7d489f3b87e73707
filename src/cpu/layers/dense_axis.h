#pragma once

// Ordinary and transposed convolutions have one form: along each axis, output (n * phases + phase)
// reads inputs (n * stride + offset), and which tap meets which offset depends only on the phase.
// Phases of rows are separate matrices. Phases of columns are adjacent pixels, so they are more
// columns of one matrix; an ordinary convolution with few channels takes several pixels to fill its
// vectors.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "cpu/integer_math.h"
#include "cpu/layers/panels.h"
#include "ops/window.h"

namespace darter::cpu {

class DenseAxis {
 public:
  DenseAxis(const ops::WindowAxis& window, bool transposed, int32_t pixels, int32_t output)
      : window_(window),
        transposed_(transposed),
        pixels_(pixels),
        phases_(transposed ? std::min(pixels * window.stride, output) : pixels) {}

  int32_t phases() const { return phases_; }
  int32_t stride() const { return transposed_ ? pixels_ : pixels_ * window_.stride; }

  // Bounds on the offsets of all phases.
  int32_t first_offset() const {
    if (!transposed_) return -window_.pad_before;
    return static_cast<int32_t>(
        CeilDivide(window_.pad_before - window_.span() + 1, window_.stride));
  }
  int32_t last_offset() const {
    if (!transposed_) return window_.Source(phases_ - 1, window_.size - 1);
    return (phases_ - 1 + window_.pad_before) / window_.stride;
  }

  int32_t Tap(int32_t phase, int32_t offset) const {
    const int32_t at = window_.pad_before + (transposed_ ? phase - offset * window_.stride
                                                         : offset - phase * window_.stride);
    const bool hits = at >= 0 && at < window_.span() && at % window_.dilation == 0;
    return hits ? at / window_.dilation : MatrixPlan::kNoTap;
  }

  std::vector<int32_t> Offsets(int32_t phase) const {
    std::vector<int32_t> offsets;
    for (int32_t offset = first_offset(); offset <= last_offset(); ++offset) {
      if (Tap(phase, offset) != MatrixPlan::kNoTap) offsets.push_back(offset);
    }
    return offsets;
  }

  int32_t MarginBefore() const { return std::max(-first_offset(), 0); }
  int32_t MarginAfter(int32_t input, int32_t output) const {
    return std::max((output - 1) / phases_ * stride() + last_offset() + 1 - input, 0);
  }

 private:
  ops::WindowAxis window_;
  bool transposed_;
  int32_t pixels_;
  int32_t phases_;
};

}  // namespace darter::cpu
