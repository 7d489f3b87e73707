#pragma once

#include "ops/elementwise/numbers.h"

namespace darter::ops {

// The cosine and sine of an angle of at most one turn either way, with the same bits on every
// platform. Near 0, 1/2 and 1, where fixed-point tables have ties, they are correctly rounded.
Complex<double> OnUnitCircle(double angle);

}  // namespace darter::ops
