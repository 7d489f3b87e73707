#pragma once

// Weights that multiply float values: float32, or 8-bit with a scale (dynamic range).

#include <cstdint>
#include <optional>
#include <span>

#include "darter/operator.h"
#include "ops/linear/dynamic_range.h"
#include "ops/recurrent/routines.h"
#include "ops/recurrent/workspace.h"

namespace darter::ops {

Status RequireRealWeights(const Tensor& weights, const Shape& shape, const char* role);

// Multiplies a vector by several weights, and quantizes it once if they need that.
class RealProducts {
 public:
  // No matrix has more rows or columns than `extent`.
  RealProducts(Workspace& workspace, const OpContext& node, const Routines& routines,
               int32_t extent, bool asymmetric);

  // The vector must not change until the next call.
  void SetVector(std::span<const float> vector);
  // Adds input `weights` times the vector. Weights of rank 1 are a diagonal matrix.
  void AddTo(int weights, std::span<float> sums);
  // The same for input weights, where the vector is row `row` of the input.
  void AddInputTo(int weights, int64_t row, std::span<float> sums);

 private:
  const OpContext& node_;
  const Routines& routines_;
  bool asymmetric_;
  std::span<float> float_sums_;
  std::span<uint32_t> integer_sums_;
  std::span<int8_t> quantized_;
  std::span<const float> vector_;
  std::optional<DynamicQuantization> quantization_;
};

}  // namespace darter::ops
