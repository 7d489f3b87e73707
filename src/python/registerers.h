#pragma once

// A registerer is a function `void(tflite::MutableOpResolver*)` that adds kernels to a resolver.

#include <span>
#include <string>

#include "abi/custom_nodes.h"

namespace darter::python {

// Whether the process has a global symbol of this name, in a library that was built with Darter's
// headers. One that was built with LiteRT's would misread our resolver.
bool IsRegisterer(const std::string& name);

// Calls each of them, and finds what they have added.
abi::CustomNodes::FindKernel CallRegisterers(std::span<const std::string> names);

}  // namespace darter::python
