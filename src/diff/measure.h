#pragma once

// How far one array is from another.

#include "darter/diff.h"
#include "diff/values.h"

namespace darter::diff {

// Counts no elements if either array is absent. `run` labels the examples.
Difference Measure(const Array& expected, const Array& actual, const Tolerance& tolerance,
                   int run = 0);

// Has no cells for strings, or for arrays of different shapes.
HeatMap MapErrors(const Array& expected, const Array& actual);

// How many of the values lie more than a step outside what `quantized` can hold.
int64_t CountSaturated(const Array& values, const Tensor& quantized);

}  // namespace darter::diff
