#pragma once

// Every operator by name, such as ops::kConv2D. A program links only those that it names.

#include "darter/operator.h"

namespace darter::ops {

#define DARTER_OPERATOR(name) extern const Operator name;
#include "ops/operators.inc"
#undef DARTER_OPERATOR

}  // namespace darter::ops
