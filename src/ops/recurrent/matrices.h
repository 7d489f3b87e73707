#pragma once

// Nearly all the time of a recurrent operator goes into products of its weights with vectors. A
// backend speeds one up by running it with its own Matrices, which may hold packed weights.

#include <cstdint>
#include <span>

#include "darter/operator.h"

namespace darter::ops {

// A matrix is named by its place among the node's inputs. Each of `sums` is set to the dot product
// of one row with `vector`.
class Matrices {
 public:
  virtual void Multiply(int matrix, std::span<const float> vector, std::span<float> sums) const = 0;
  // The matrix is signed, whatever its type says. `zero_point`, from -128 to 128, is taken from
  // each element of the vector. Sums wrap.
  virtual void Multiply(int matrix, std::span<const int8_t> vector, int32_t zero_point,
                        std::span<uint32_t> sums) const = 0;

 protected:
  ~Matrices() = default;
};

// The evals of the recurrent operators, for prepared nodes. RunLstm is for the full kernel of LSTM
// and both sequence forms, and RunRnn likewise.
void RunLstm(OpContext& node, const Matrices& matrices);
void RunRnn(OpContext& node, const Matrices& matrices);
void RunSvdf(OpContext& node, const Matrices& matrices);

// Reads the weights where the model has them.
class ReferenceMatrices final : public Matrices {
 public:
  explicit ReferenceMatrices(const OpContext& node) : node_(node) {}

  void Multiply(int matrix, std::span<const float> vector, std::span<float> sums) const override;
  void Multiply(int matrix, std::span<const int8_t> vector, int32_t zero_point,
                std::span<uint32_t> sums) const override;

 private:
  const OpContext& node_;
};

template <auto Run>
Status EvalWithReferenceMatrices(OpContext& node) {
  Run(node, ReferenceMatrices(node));
  return {};
}

}  // namespace darter::ops
