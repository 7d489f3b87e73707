#pragma once

// The loops that take nearly all the time of a recurrent operator. These are the reference forms; a
// backend speeds the operator up by running it with its own.

#include <cstdint>
#include <span>

#include "base/fixed_point.h"
#include "darter/operator.h"
#include "ops/linear/dynamic_range.h"

namespace darter::ops {

// A matrix is named by its place among the node's inputs.
class Routines {
 public:
  explicit Routines(const OpContext& node) : node_(node) {}

  // The products of a gate's input weights with every row of the input, if they are known already.
  // They are floats or, in an integer LSTM, the int16 sums with that one term.
  virtual const void* InputProducts(int /*matrix*/) const { return nullptr; }

  // Sets each of `sums` to the dot product of one row with `vector`.
  virtual void Multiply(int matrix, std::span<const float> vector, std::span<float> sums) const;
  // The matrix is signed, whatever its type says. `zero_point`, from -128 to 128, is taken from
  // each element of the vector. Sums wrap.
  virtual void Multiply(int matrix, std::span<const int8_t> vector, int32_t zero_point,
                        std::span<uint32_t> sums) const;

  virtual DynamicQuantization Quantize(std::span<const float> values, bool asymmetric,
                                       int8_t* quantized) const;
  virtual void Activate(Activation activation, std::span<float> values) const;
  // A result beyond 2^29 either way may be any other on that side.
  virtual void Rescale(Multiplier multiplier, std::span<int32_t> values) const;

 private:
  const OpContext& node_;
};

// Apart, so that a program without an LSTM does not link them.
class LstmRoutines : public Routines {
 public:
  using Routines::Routines;

  virtual void Logistic(std::span<float> values) const;
  virtual void LogisticQ15(int integer_bits, std::span<int16_t> values) const;
  virtual void TanhQ15(int integer_bits, std::span<int16_t> values) const;
};

template <typename Reference, void (*kRun)(const OpContext&, const Reference&)>
Status EvalWith(OpContext& node) {
  kRun(node, Reference(node));
  return {};
}

}  // namespace darter::ops
