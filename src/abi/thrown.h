#pragma once

// No exception may pass into C. Ours mean that memory ran out, and kernels written in C++ may throw
// others.

#include "darter/status.h"

namespace darter::abi {

// The exception being handled, as a failure. The unwinding of a cancelled thread goes on.
[[gnu::cold]] Status Thrown();

// Calls `work`, which returns a Status or a Result.
template <typename Work>
auto Caught(const Work& work) -> decltype(work()) {
  try {
    return work();
  } catch (...) {
    return Thrown();
  }
}

}  // namespace darter::abi
