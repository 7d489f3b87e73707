#pragma once

// Spreading elements apart and padding or cropping the edges: DILATE, and StableHLO's padding.

#include <cstdint>

#include "darter/status.h"
#include "darter/tensor.h"

namespace darter::ops {

class Spread {
 public:
  // Adds an axis of `extent` elements, to be placed `step` apart. A negative margin crops.
  Status AddAxis(int32_t extent, int64_t step, int64_t before = 0, int64_t after = 0);

  const Shape& shape() const { return shape_; }

  // `output` has shape(). What no input element lands on is set to the element at `value`.
  void Apply(const Tensor& input, const void* value, Tensor& output) const;

 private:
  Shape shape_;
  Shape kept_;  // The box of the input that is not cropped.
  Index from_;
  Index to_;
  Index step_;
};

}  // namespace darter::ops
