#pragma once

#include <nanobind/nanobind.h>

#include <span>

#include "darter/delegate.h"
#include "python/errors.h"

namespace darter::python {

// Adds Delegate, DelegationOptions and load_delegate.
void DefineDelegates(nb::module_& module);

nb::list PlanDetails(std::span<const PlanStep> plan);

}  // namespace darter::python
