#pragma once

// What the rules of this folder need to know of operators.

#include <optional>

#include "cpu/kernels/integer_map.h"
#include "cpu/layers/lowering.h"
#include "cpu/passes/elementwise.h"
#include "ops/activation.h"

namespace darter::cpu {

inline constexpr ops::Bounds<float> kUnbounded = {-__builtin_inff(), __builtin_inff()};

// The fused activation of an elementwise node of floats.
ops::Bounds<float> ActivationOf(const StageNode& node);
inline bool HasActivation(const StageNode& node) {
  return ActivationOf(node).low != kUnbounded.low || ActivationOf(node).high != kUnbounded.high;
}

inline AffineScale ScaleOf(const Tensor& tensor) {
  return {tensor.quantization.scale(), tensor.quantization.zero_point()};
}

// The value of a float32 constant with one element.
std::optional<float> ScalarOf(const Lowering& lowering, ValueId id);

}  // namespace darter::cpu
