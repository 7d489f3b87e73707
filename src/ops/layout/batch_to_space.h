#pragma once

#include "darter/shape.h"

namespace darter::ops {

// Of BATCH_TO_SPACE_ND and SPACE_TO_BATCH_ND, with one entry per spatial axis, from axis 1.
struct BatchBlockParams {
  Shape block{};
  Index before{};  // The crops or paddings.
  Index after{};
};

}  // namespace darter::ops
