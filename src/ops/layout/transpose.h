#pragma once

#include "darter/shape.h"
#include "ops/layout/walk.h"

namespace darter::ops {

struct TransposeParams {
  Index permutation{};  // Axis i of the output is axis permutation[i] of the input; not negative.

  // Where the elements of the output lie in an input of this shape.
  Placement Source(const Shape& input) const {
    const Placement original = Placement::In(input);
    Placement from;
    for (int i = 0; i < input.rank(); ++i) from.strides[i] = original.strides[permutation[i]];
    return from;
  }
};

}  // namespace darter::ops
