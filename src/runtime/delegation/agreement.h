#pragma once

#include "darter/status.h"
#include "darter/tensor.h"

namespace darter {

// Says how a delegate's tensor differs from the CPU's, if it does by more than DelegationOptions
// allows. A quantized element may always be one step off.
Status CheckAgreement(const Tensor& delegated, const Tensor& on_cpu, double tolerance);

}  // namespace darter
