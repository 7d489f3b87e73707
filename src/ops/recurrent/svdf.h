#pragma once

#include "ops/recurrent/routines.h"

namespace darter::ops {

// The position of the one input that is a matrix to Routines.
inline constexpr int kSvdfFeatureWeights = 1;

// Sets each of `count` sums to the dot product of `length` elements of the state, less its zero
// point, and as many stored time weights. They are floats, or integers that wrap at 32 bits.
using TimeFilter = void (*)(const void* state, int32_t zero_point, const void* weights,
                            size_t length, size_t count, void* sums);
inline constexpr int kSvdfTimeWeights = 2;
inline constexpr int kSvdfState = 4;

// A backend may give a filter for the types of those two inputs.
void RunSvdf(const OpContext& node, const Routines& routines, TimeFilter filter);

}  // namespace darter::ops
