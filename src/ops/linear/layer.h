#pragma once

// What the kernels of convolutions and matrix products share, so that each is only its loops.

#include <algorithm>
#include <cstdint>
#include <span>

#include "darter/packed_views.h"
#include "ops/linear/arithmetic.h"
#include "ops/linear/dynamic_range.h"
#include "ops/linear/products.h"
#include "ops/linear/scale_ratio.h"
#include "ops/operands.h"
#include "ops/window.h"

namespace darter::ops {

// Calls visit(weights) with the indexable form of signed weights of at most 8 bits.
template <typename Visitor>
void VisitSignedWeights(const Tensor& weights, const Visitor& visit) {
  if (BitsOf(weights.type) < 8) {
    visit(SubByteView(weights));
  } else {
    visit(static_cast<const int8_t*>(weights.data));
  }
}

// One evaluation. It picks the Products for the operands' types and turns sums into outputs.
class Layer {
 public:
  // What `scratch` must hold for samples of that many elements.
  static size_t ScratchBytes(const Arithmetic& arithmetic, int64_t sample_elements) {
    if (arithmetic.scheme == Scheme::kFloat16) return sample_elements * sizeof(float);
    return arithmetic.scheme == Scheme::kDynamicRange ? sample_elements : 0;
  }

  Layer(const Arithmetic& arithmetic, const LinearOperands& operands, int8_t* scratch);

  // Whether the outputs stay the same if `arithmetic.multipliers` is emptied, which saves their
  // memory for a little time.
  static bool CanDeriveMultipliers(const Arithmetic& arithmetic, const LinearOperands& operands);

  // Calls kernel(products), whose inputs are the `elements` at `sample`, of the input's type.
  template <typename Kernel>
  void WithSample(const void* sample, int64_t elements, const Kernel& kernel) {
    const Tensor& weights = operands_.weights;
    DType type = operands_.input.type;
    int32_t zero_point = arithmetic_.input_zero_point;
    if (arithmetic_.scheme == Scheme::kDynamicRange) {
      const DynamicQuantization quantization =
          QuantizeDynamically({static_cast<const float*>(sample), static_cast<size_t>(elements)},
                              arithmetic_.asymmetric_input, scratch_);
      sample = scratch_;
      type = DType::kInt8;
      zero_point = quantization.zero_point;
      sample_scale_ = quantization.scale;
    }
    const auto run = [&]<typename T>(T /*input*/, auto values) {
      kernel(Products{static_cast<const T*>(sample), values, zero_point,
                      arithmetic_.weights_zero_point});
    };
    if (type == DType::kFloat32) {
      run(float{}, static_cast<const float*>(weights.data));
    } else if (type == DType::kFloat16) {
      sample = Widen({static_cast<const Float16*>(sample), static_cast<size_t>(elements)});
      run(float{}, static_cast<const Float16*>(weights.data));
    } else if (type == DType::kUInt8) {
      run(uint8_t{}, static_cast<const uint8_t*>(weights.data));
    } else if (type == DType::kInt8) {
      VisitSignedWeights(weights, [&](auto values) { run(int8_t{}, values); });
    } else if (weights.type == DType::kInt16) {
      run(int16_t{}, static_cast<const int16_t*>(weights.data));
    } else {
      VisitSignedWeights(weights, [&](auto values) { run(int16_t{}, values); });
    }
  }

  // The same for each image of a batch.
  template <typename Kernel>
  void ForEachImage(const Kernel& kernel) {
    const Tensor& input = operands_.input;
    if (operands_.output.elements() == 0) return;
    const int64_t elements = input.shape.elements(1, input.rank());
    for (int64_t image = 0; image < input.dim(0); ++image) {
      WithSample(input.raw().data() + image * elements * ElementBytes(input), elements, kernel);
    }
  }

  // Writes the next outputs, which are `channels` of one position. A few channels at a time,
  // add(first_channel, sums) adds their products to sums that start at the bias, if it is of
  // their kind, or else at zero.
  template <typename Sum, typename Add>
  void Emit(Interval channels, const Add& add) {
    constexpr int32_t kBlock = 64;
    Sum block[kBlock];
    while (channels.size() > 0) {
      const std::span<Sum> sums(block, std::min(kBlock, channels.size()));
      Start(channels.begin, sums);
      add(int64_t{channels.begin}, sums);
      Store(channels.begin, sums);
      channels.begin += static_cast<int32_t>(sums.size());
      written_ += sums.size();
    }
  }

 private:
  const float* Widen(std::span<const Float16> sample);
  void Start(int32_t channel, std::span<float> sums) const;
  void Start(int32_t channel, std::span<uint32_t> sums) const;
  static void Start(int32_t /*channel*/, std::span<int64_t> sums) { std::ranges::fill(sums, 0); }
  void Store(int32_t channel, std::span<const float> sums);
  void Store(int32_t channel, std::span<const uint32_t> sums);
  void Store(int32_t channel, std::span<const int64_t> sums);

  void StoreRescaled(int32_t channel, std::span<const uint32_t> sums);

  template <typename Sum, typename Scaler>
  void StoreIntegers(std::span<const Sum> sums, Scaler scale_next);

  const Arithmetic& arithmetic_;
  LinearOperands operands_;
  int8_t* scratch_;
  float sample_scale_ = 1;
  size_t written_ = 0;
  ScaleRatio ratio_;  // Stands in for empty multipliers.
};

}  // namespace darter::ops
