#pragma once

// The prepared parameters of the pools. Padding takes no part in any of them. An integer average
// rounds ties away from zero, a maximum skips NaN, and nothing is requantized.

#include <cstdint>

#include "darter/operator.h"
#include "ops/activation.h"
#include "ops/window.h"

namespace darter::ops {

// Of AVERAGE_POOL_2D, MAX_POOL_2D, L2_POOL_2D, their 3D forms and the pools that give positions.
struct PoolParams {
  Window window{};
  WindowAxis z{.output = 1};  // Slides along axis 1 of an input of rank 5.
  Bounds<float> float_bounds{};
  Bounds<int32_t> bounds{};
};

// MediaPipe adds this to the number of a maximum's tap, so that it survives truncation.
inline constexpr float kTapMargin = 0.1F;

// For input 0, of rank 4, and output 0, whose shape it sets.
Result<PoolParams> PreparePool(OpContext& node, const Pool2DOptions& options);

// The attributes "ksize", "strides" and "padding" of a TensorFlow pool over an input of `rank`.
struct PoolAttributes {
  Pool2DOptions options{};
  int32_t filter_d = 1;
  int32_t stride_d = 1;

  static Result<PoolAttributes> From(std::span<const uint8_t> custom_options, int rank);
};

}  // namespace darter::ops
