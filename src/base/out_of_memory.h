#pragma once

#include <new>
#include <stdexcept>

#include "darter/status.h"

namespace darter {

// Calls `work`, which returns a Status or a Result. A container that cannot grow makes it fail.
template <typename Work>
auto CatchOutOfMemory(const Work& work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return Status(StatusCode::kOutOfMemory, "memory ran out");
  } catch (const std::length_error&) {
    return Status(StatusCode::kOutOfMemory, "memory ran out");
  }
}

}  // namespace darter
