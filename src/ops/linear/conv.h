#pragma once

// The prepared parameters of the two-dimensional convolutions. Images are NHWC.

#include <cstdint>

#include "ops/linear/arithmetic.h"
#include "ops/window.h"

namespace darter::ops {

//   CONV_2D                     input, weights [out, y, x, in / groups], bias
//   DEPTHWISE_CONV_2D           input, weights [1, y, x, out], bias; one group per input channel
//   TRANSPOSE_CONV              output shape, weights [out, y, x, in], input, bias
//   Convolution2DTransposeBias  input, weights [out, y, x, in], bias
// In the last two the window slides over the output: input position `at` adds to output position
// Source(at, tap), if there is one, and the window's `output` is the extent of the input. The
// output of TRANSPOSE_CONV may have fewer channels than the weights, and then has the first ones.
struct ConvParams {
  Window window{};
  int32_t groups = 1;
  Arithmetic arithmetic{};
};

}  // namespace darter::ops
