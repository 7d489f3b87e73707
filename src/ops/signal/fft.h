#pragma once

// Fourier transforms for lengths whose only prime factors are 2, 3 and 5, in double, float, int32
// and int16. Float transforms are not normalized. Fixed-point ones divide by the length as they go,
// and round where TensorFlow Lite Micro's do. Plans are plain data, with tables from the context.

#include <cstdint>

#include "darter/operator.h"
#include "ops/param_span.h"
#include "ops/signal/unit_circle.h"

namespace darter::ops {

enum class FftDirection : uint8_t { kForward, kInverse };

template <typename T>
class ComplexFft {
 public:
  static Result<ComplexFft> Plan(OpContext& node, int32_t length, FftDirection direction);

  int32_t length() const { return static_cast<int32_t>(slots_.size()); }
  // Where Run expects element i of the input.
  int32_t slot(int32_t i) const { return slots_[i]; }
  // Leaves the result in natural order.
  void Run(Complex<T>* values) const;

 private:
  ParamSpan<int32_t> slots_;
  ParamSpan<Complex<T>> roots_;
  FftDirection direction_ = FftDirection::kForward;
};

// Between `length` samples and length / 2 + 1 bins. The length is even, or 1.
template <typename T>
class RealFft {
 public:
  static Result<RealFft> Plan(OpContext& node, int32_t length, FftDirection direction);

  int32_t length() const { return length_; }
  int32_t bins() const { return length_ / 2 + 1; }

  // Each needs a plan for its direction, and buffers that do not overlap.
  void Forward(const T* samples, Complex<T>* spectrum) const;
  void Inverse(const Complex<T>* spectrum, T* samples) const;

 private:
  int32_t length_ = 0;
  ComplexFft<T> pairs_;  // Treats even samples as real parts, and odd ones as imaginary parts.
  ParamSpan<Complex<T>> twists_;
};

}  // namespace darter::ops
