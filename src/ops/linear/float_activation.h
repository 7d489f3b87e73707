#pragma once

// Fused activations for the operators that also take those that are not clamps.

#include <cmath>
#include <span>

#include "darter/options.h"
#include "darter/status.h"

namespace darter::ops {

Status RequireKnownActivation(Activation activation);

void Activate(Activation activation, std::span<float> values);

inline float Sigmoid(float x) { return 1 / (1 + std::exp(-x)); }

}  // namespace darter::ops
