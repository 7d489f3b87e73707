// Model files with any bytes changed.

#include "fuzz/execute.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  darter::fuzz::Execute(std::as_bytes(std::span(data, size)));
  return 0;
}
