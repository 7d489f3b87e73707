#pragma once

#include "darter/options.h"
#include "darter/shape.h"
#include "ops/layout/outputs.h"

namespace darter::ops {

// Of PAD, PADV2 and MIRROR_PAD, with one entry per axis of the input.
struct PadParams {
  Index before{};
  Index after{};
  Element zero{};  // What PAD and PADV2 pad with, unless a third input gives a value.
  MirrorPadMode mode = MirrorPadMode::kReflect;  // For MIRROR_PAD.
};

}  // namespace darter::ops
