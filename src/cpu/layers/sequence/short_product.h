#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cpu/layers/sequence/matrix_product.h"

namespace darter::cpu {

// As MatrixProduct, for int16 about zero times int16 or int8, with adjacent rows of output. The two
// bytes of the left operand are multiplied apart, over depths so short that sums fit 32 bits.
class ShortProduct {
 public:
  ShortProduct(const ProductPlan& plan, Isa isa);

  int32_t rows_at_once() const { return rows_at_once_; }
  size_t scratch_bytes() const { return totals_ + size_t{8} * rows_at_once_ * plan_.columns; }
  double cycles() const {
    return plan_.columns * (plan_.depth + plan_.rows * (1.2 * words_ / gemm_->lanes + 6));
  }

  void SetRight(const std::byte* right, std::byte* scratch) const;
  void Multiply(const MatrixProduct::Call& call, std::byte* scratch) const;

 private:
  template <typename T>
  void Pack(const T* right, std::byte* scratch) const;

  ProductPlan plan_;
  const GemmKernels* gemm_;
  ptrdiff_t words_;  // Of a row or a column.
  int32_t rows_at_once_;
  std::vector<Panel> panels_;
  std::vector<int32_t> no_bias_;

  // Where in the scratch things are, after the packed right operand.
  size_t bytes_;
  size_t sums_;
  size_t totals_;
};

}  // namespace darter::cpu
