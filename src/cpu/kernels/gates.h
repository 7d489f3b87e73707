#pragma once

// The elementwise work of recurrent cells. Unlike maps, these run in place.

#include <cstddef>
#include <cstdint>

#include "base/fixed_point.h"
#include "cpu/kernels/table.h"

namespace darter::cpu {

struct GateKernels {
  void (*logistic)(float* values, size_t count) = nullptr;
  void (*tanh)(float* values, size_t count) = nullptr;

  // logistic(gate) * tanh(value)
  void (*gated_tanh)(const float* gate, const float* value, size_t count, float* output) = nullptr;
  // The same plus logistic(forget) * cell.
  void (*next_cell)(const float* gate, const float* value, const float* forget, const float* cell,
                    size_t count, float* output) = nullptr;

  // As their namesakes in ops::LstmRoutines.
  void (*rescale)(Multiplier multiplier, int32_t* values, size_t count) = nullptr;
  void (*logistic_q15)(int integer_bits, int16_t* values, size_t count) = nullptr;
  void (*tanh_q15)(int integer_bits, int16_t* values, size_t count) = nullptr;
};
DARTER_DECLARE_KERNELS(GateKernels)

}  // namespace darter::cpu
