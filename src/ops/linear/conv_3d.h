#pragma once

#include "ops/linear/arithmetic.h"
#include "ops/window.h"

namespace darter::ops {

struct Conv3DParams {
  WindowAxis axes[3];  // They slide over the output of the transposed form.
  Arithmetic arithmetic;
};

}  // namespace darter::ops
