#pragma once

// A valid input may take any time and memory. Including this keeps runs small, so that a timeout or
// a huge allocation means a fault.

#include <cstddef>
#include <cstdlib>
#include <string>

namespace darter::fuzz {

inline constexpr size_t kMostBytes = 1 << 19;
inline const bool kLimited =
    setenv("DARTER_MAX_ALLOCATION", std::to_string(kMostBytes).c_str(), 0) == 0;

}  // namespace darter::fuzz
