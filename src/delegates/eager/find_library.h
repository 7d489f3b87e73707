#pragma once

#include <string>
#include <vector>

#include "darter/status.h"

namespace darter::delegates {

// TensorFlow's library: where `given` says, or else DARTER_TENSORFLOW, or else in the packages of a
// Python on PATH, or else the C library that the system's loader finds.
Result<std::string> FindTensorFlow(std::string given);

// The operator libraries of the tensorflow-text package that is installed beside that library's.
std::vector<std::string> FindTextLibraries(const std::string& library);

}  // namespace darter::delegates
