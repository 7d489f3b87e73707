#pragma once

// A product of two matrices that are both known only as the model runs.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cpu/kernels/convert.h"
#include "cpu/kernels/dots.h"
#include "cpu/kernels/sampling.h"
#include "cpu/kernels/spatial.h"
#include "cpu/layers/fields.h"
#include "cpu/layers/operand.h"
#include "cpu/layers/panels.h"

namespace darter::cpu {

// The operands are float32 or int8, or one of each under dynamic range. Strides are in elements.
struct ProductPlan {
  // Between the rows of the left operand or the columns of the right one, and along their depth.
  struct Strides {
    ptrdiff_t line = 1;
    ptrdiff_t depth = 1;
  };

  int32_t rows = 1;  // That meet each right operand.
  int32_t depth = 1;
  int32_t columns = 1;
  Strides left{};
  Strides right{};  // One of the two is 1.
  ptrdiff_t output_stride = 0;
  ops::Arithmetic arithmetic{};
  DType output_type = DType::kFloat32;
  const Value* right_value = nullptr;  // For integers: its type and scales.
};

class MatrixProduct {
 public:
  struct Call {
    const std::byte* left = nullptr;
    const std::byte* right = nullptr;
    std::byte* output = nullptr;
    int32_t rows = 0;  // At most rows_at_once().
    // Products of floats may stop short of the plan's.
    int32_t depth = 0;
    int32_t columns = 0;
  };

  static Result<MatrixProduct> Create(Lowering& lowering, const ProductPlan& plan);

  int32_t rows_at_once() const { return rows_at_once_; }
  size_t scratch_bytes() const { return scratch_bytes_; }
  double cycles() const;  // For all the rows.

  // Readies `scratch` for any number of calls with this right operand.
  void SetRight(const std::byte* right, std::byte* scratch) const;
  void Multiply(const Call& call, std::byte* scratch) const;

 private:
  MatrixProduct(const ProductPlan& plan, Isa isa);

  bool integer() const { return form_ != Form::kFloat; }
  bool dynamic() const { return plan_.arithmetic.scheme == ops::Scheme::kDynamicRange; }
  size_t PanelWidth(const Panel& panel) const { return size_t{1} * panel.vectors * gemm_->lanes; }
  Status WriteEndings(Stage& stage);
  void PackRows(const std::byte* right, std::byte* scratch) const;
  void PackColumns(const std::byte* right, std::byte* scratch) const;
  void FoldZeroPoint(std::byte* scratch) const;
  Segments LeftOperand(const Call& call, const std::byte*& start, std::byte* scratch) const;
  void MultiplyUnpacked(const Call& call) const;

  ProductPlan plan_;
  const GemmKernels* gemm_;
  const DotKernels* dots_;
  const ConvertKernels* convert_;
  const SamplingKernels* sampling_;
  decltype(SpatialKernels::copy) copy_;
  Form form_;
  size_t element_bytes_;
  size_t output_bytes_;
  size_t words_;  // Of one packed column.
  Encoding encoding_;
  bool packs_;  // With few rows it would cost more than the product.
  int32_t rows_at_once_;
  std::vector<Panel> panels_;
  std::vector<Ending> endings_;
  std::vector<uint8_t> zeros_;  // A row of the right operand.
  std::vector<uint8_t> ones_;   // A row of the left operand, in its form.

  // Where in the scratch things are.
  size_t packed_ = 0;
  size_t fields_ = 0;
  size_t lines_ = 0;
  size_t left_ = 0;
  size_t terms_ = 0;  // Or samples.
  size_t scratch_bytes_ = 0;
};

}  // namespace darter::cpu
