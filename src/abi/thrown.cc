#include "abi/thrown.h"

#include <exception>

#include "base/check.h"
#include "base/out_of_memory.h"

namespace darter::abi {

Status Thrown() {
  try {
    return CatchOutOfMemory([]() -> Status { throw; });
  } catch (const std::exception& error) {
    return Invalid("an exception was thrown: {}", error.what());
  } catch (...) {
    if (std::current_exception() == nullptr) throw;
    return Invalid("an exception was thrown");
  }
}

}  // namespace darter::abi
