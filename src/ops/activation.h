#pragma once

#include <cstdint>

#include "darter/options.h"
#include "darter/status.h"
#include "darter/tensor.h"

namespace darter::ops {

template <typename T>
struct Bounds {
  T low;
  T high;

  // NaN passes through.
  template <typename U>
  constexpr U Clamp(U value) const {
    return value < low ? U(low) : value > high ? U(high) : value;
  }
};

// The interval that a fused activation clamps to. Refuses those that are not clamps.
Result<Bounds<float>> FloatBounds(Activation activation);

// The same in the stored values of an 8- or 16-bit quantized tensor.
Result<Bounds<int32_t>> QuantizedBounds(Activation activation, const Tensor& output);

// All that an integer type of up to 16 bits can hold; the range of int32 for any other.
Bounds<int32_t> StoredRange(DType type);

// One finite, positive scale, and a zero point that the type can hold.
Status RequirePerTensorQuantization(const Tensor& tensor, const char* role);

}  // namespace darter::ops
