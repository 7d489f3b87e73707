#pragma once

// The prepared parameters of RESIZE_BILINEAR and RESIZE_NEAREST_NEIGHBOR.

#include <cstdint>

namespace darter::ops {

// A point between two input positions: low * (one - weight) + high * weight. At an edge the two are
// the same position, and the weight may be negative.
template <typename Weight>
struct Blend {
  int32_t low;
  int32_t high;
  Weight weight;
};

// Where each output position along one axis reads the input.
class ResizeAxis {
 public:
  static constexpr int32_t kFixedOne = 1 << 10;

  // Both extents are positive.
  ResizeAxis(int32_t input, int32_t output, bool align_corners, bool half_pixel_centers);

  int32_t Nearest(int32_t at) const;
  // For float32, and for uint8, which is blended in float32 and rounded half up.
  Blend<float> Linear(int32_t at) const;
  // For int8 and int16, which are blended exactly and rounded half away from zero.
  Blend<int32_t> FixedLinear(int32_t at) const;

 private:
  int32_t Bounded(int64_t position) const;

  int32_t input_;
  bool align_corners_;
  bool half_pixel_centers_;
  float scale_;
  int64_t fixed_scale_;
};

struct ResizeParams {
  ResizeAxis y;
  ResizeAxis x;
};

}  // namespace darter::ops
