// aeq.hadamard_rotation applies an orthonormal Walsh-Hadamard transform to each block of the last
// axis.

#include <bit>
#include <cmath>

#include "ops/layout/outputs.h"
#include "ops/signal/custom_options.h"

namespace darter::ops {
namespace {

Status Prepare(OpContext& node) {
  const Shape& shape = node.input(0).shape;
  ASSIGN_OR_RETURN(const int32_t size, IntOption(node, "hadamard_size", 1));
  REQUIRE(std::has_single_bit(static_cast<uint32_t>(size)) && shape.rank() > 0 &&
              shape.back() % size == 0,
          "hadamard_size {} must be a power of two that divides the last axis of input {}", size,
          shape);
  RETURN_IF_ERROR(node.SetParams(size));
  return SetOutput(node, 0, DType::kFloat32, shape);
}

void Transform(std::span<float> block) {
  for (size_t half = 1; half < block.size(); half *= 2) {
    for (size_t start = 0; start < block.size(); start += 2 * half) {
      for (size_t i = start; i < start + half; ++i) {
        const float difference = block[i] - block[i + half];
        block[i] += block[i + half];
        block[i + half] = difference;
      }
    }
  }
  const auto scale = static_cast<float>(1 / std::sqrt(block.size()));
  for (float& value : block) value *= scale;
}

Status Eval(OpContext& node) {
  const size_t size = node.params<int32_t>();
  const std::span<float> values = node.output(0).flat<float>();
  CopyBytes(values.data(), node.input(0).data, values.size_bytes());
  for (size_t start = 0; start < values.size(); start += size) {
    Transform(values.subspan(start, size));
  }
  return {};
}

}  // namespace

extern const Operator kHadamardRotation = {.custom_name = "aeq.hadamard_rotation",
                                           .types = {DType::kFloat32},
                                           .in_place = {0},
                                           .prepare = Prepare,
                                           .eval = Eval};

}  // namespace darter::ops
