#pragma once

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "darter/dtype.h"
#include "darter/export.h"
#include "darter/shape.h"
#include "darter/status.h"
#include "darter/tensor_view.h"

namespace darter {

inline constexpr int64_t kMaxTensorElements = int64_t{1} << 34;

// The bytes of a dense tensor, or an error for a negative extent or a size past the limit. The
// limit applies to the non-zero extents, so no product of a checked shape's extents overflows.
DARTER_API Result<size_t> ByteSize(DType type, const Shape& shape);

struct BlockQuantization;

// real = scale * (stored - zero point), with one pair for the tensor or one per slice of `axis`.
struct Quantization {
  std::span<const float> scales{};
  std::span<const int64_t> zero_points{};  // As many as scales.
  int32_t axis = 0;
  const BlockQuantization* blocks = nullptr;  // In place of the above.

  bool empty() const { return scales.empty(); }
  bool per_channel() const { return scales.size() > 1; }

  // A single pair serves every channel. Both are zero when there is no quantization.
  float scale(int64_t channel = 0) const {
    return empty() ? 0.0F : scales[per_channel() ? channel : 0];
  }
  int32_t zero_point(int64_t channel = 0) const {
    return empty() ? 0 : static_cast<int32_t>(zero_points[per_channel() ? channel : 0]);
  }
};

// A description of elements, and where they are. It owns nothing.
struct Tensor {
  DType type = DType::kFloat32;
  Shape shape{};
  Quantization quantization{};
  void* data = nullptr;
  size_t bytes = 0;

  int rank() const { return shape.rank(); }
  int32_t dim(int axis) const { return shape[axis]; }
  int64_t elements() const { return shape.elements(); }

  // T must be the element type. A const Tensor gives const elements.
  template <typename T>
  TensorView<T> view() {
    assert(type == kDTypeOf<std::remove_const_t<T>>);
    return {static_cast<T*>(data), shape};
  }
  template <typename T>
  TensorView<const T> view() const {
    assert(type == kDTypeOf<std::remove_const_t<T>>);
    return {static_cast<const T*>(data), shape};
  }
  template <typename T>
  std::span<T> flat() {
    return view<T>().flat();
  }
  template <typename T>
  std::span<const T> flat() const {
    return view<T>().flat();
  }

  std::span<std::byte> raw() { return {static_cast<std::byte*>(data), bytes}; }
  std::span<const std::byte> raw() const { return {static_cast<const std::byte*>(data), bytes}; }
};

// Quantization with a scale and a zero point for each block of a tensor. The last block on an axis
// may be cut short.
struct BlockQuantization {
  Shape shape{};  // Of a block.
  // On each axis these have an element per block, or one for all.
  Tensor scales{};
  Tensor zero_points{};  // Without data if all are 0.
  // The file's older form, with only the last extent of a block. FULLY_CONNECTED then quantizes its
  // input asymmetrically, whatever its options say.
  bool given_by_size = false;

  bool has_zero_points() const { return zero_points.data != nullptr; }
};

}  // namespace darter
