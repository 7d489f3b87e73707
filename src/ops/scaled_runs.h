#pragma once

// Reads quantized elements of any width, whether their scales go by tensor, channel or block.

#include <cstdint>

#include "darter/operator.h"
#include "darter/packed_views.h"

namespace darter::ops {

inline constexpr TypeSet kScaledTypes = {DType::kInt2, DType::kInt4,  DType::kUInt4,
                                         DType::kInt8, DType::kUInt8, DType::kInt16};
inline constexpr TypeSet kUnscaledTypes = {DType::kFloat32, DType::kFloat16};

// Returns visit(elements), which can be indexed, for a tensor of one of kScaledTypes.
template <typename Visitor>
auto VisitStored(const Tensor& tensor, const Visitor& visit) {
  if (BitsOf(tensor.type) < 8) return visit(SubByteView(tensor));
  if (tensor.type == DType::kInt8) return visit(static_cast<const int8_t*>(tensor.data));
  if (tensor.type == DType::kUInt8) return visit(static_cast<const uint8_t*>(tensor.data));
  return visit(static_cast<const int16_t*>(tensor.data));
}

// An element of one of kUnscaledTypes, or of any type that scales and zero points of blocks may
// have.
float RealAt(const Tensor& tensor, int64_t offset);
// For one of kUnscaledTypes.
void SetReal(Tensor& tensor, int64_t offset, float value);

// Checks that a tensor with blocks, in the shape that it has now, has a scale for each.
Status RequireBlocksFit(const Tensor& tensor);

// Consecutive elements that share a scale and a zero point.
struct ScaledRun {
  int64_t length = 0;
  float scale = 0;
  float zero_point = 0;
};

// The run from `offset`, but of no more than `most` elements.
ScaledRun RunAt(const Tensor& tensor, int64_t offset, int64_t most);

// Writes the real values of `count` elements from `first` into `to`, from its element `at`.
void Dequantize(const Tensor& from, int64_t first, int64_t count, Tensor& to, int64_t at);

}  // namespace darter::ops
