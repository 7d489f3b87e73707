// Well-formed model files with shapes, types, quantization, values, options and operands changed.

#include "fuzz/execute.h"
#include "fuzz/mutate.h"

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity,
                                          unsigned int seed) {
  namespace fuzz = darter::fuzz;
  const fuzz::Mutation mutations[] = {fuzz::MutateTensors, fuzz::MutateTensors, fuzz::MutateNodes};
  return fuzz::MutateFile(data, size, capacity, seed, mutations);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  darter::fuzz::Execute(std::as_bytes(std::span(data, size)));
  return 0;
}
