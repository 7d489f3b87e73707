#pragma once

#include "darter/shape.h"

namespace darter::ops {

// Of SLICE and STRIDED_SLICE, with one entry per axis of the input. The output has the elements
// begin + i * step, for each index i of `extents`; its shape may add or drop axes of extent 1.
struct SliceParams {
  Index begin{};
  Index step{};  // One where the extent is below two.
  Shape extents{};
};

}  // namespace darter::ops
