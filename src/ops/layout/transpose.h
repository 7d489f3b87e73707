#pragma once

#include "darter/shape.h"

namespace darter::ops {

struct TransposeParams {
  Index permutation{};  // Axis i of the output is axis permutation[i] of the input; not negative.
};

}  // namespace darter::ops
