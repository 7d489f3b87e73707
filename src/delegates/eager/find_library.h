#pragma once

#include <string>

#include "darter/status.h"

namespace darter::delegates {

// TensorFlow's library: where `given` says, or else DARTER_TENSORFLOW, or else in the packages of a
// Python on PATH, or else the C library that the system's loader finds.
Result<std::string> FindTensorFlow(std::string given);

}  // namespace darter::delegates
