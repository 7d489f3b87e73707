#pragma once

#include "darter/status.h"
#include "darter/tensor.h"

namespace darter::ops {

// Converts as CAST does, between numeric or bool tensors of one shape. Scales are ignored.
Status ConvertElements(const Tensor& from, Tensor& to);

}  // namespace darter::ops
