#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/layers/lowering.h"
#include "cpu/layers/sequence/matrix_product.h"
#include "ops/layout/walk.h"

namespace darter::cpu {

// Where the matrices of an operand lie, one for each product of a batch. Strides are in elements.
struct Matrices {
  enum class Side : uint8_t { kLeft, kRight };

  // Of the last two axes of `id`, whose others broadcast to `batch`. They are read through the
  // TRANSPOSE that computes them where that is as fast, which for a left operand is along its
  // depth.
  static Matrices Of(const Lowering& lowering, ValueId id, const Shape& batch, bool depth_is_last,
                     Side side);
  // The same for terms that are added to the elements of a product, and may broadcast to them.
  static Matrices Terms(const Lowering& lowering, ValueId id, const Shape& batch);

  // From `line` on, of the matrix of product `index`.
  std::byte* At(int64_t index, int64_t line = 0) const;
  void AddTo(Step& step) const;

  ValueId id = kOmitted;
  const Tensor* tensor = nullptr;
  Shape batch{};
  ops::Placement along_batch{};
  ProductPlan::Strides strides{};
  const StageNode* absorbed = nullptr;
};

}  // namespace darter::cpu
