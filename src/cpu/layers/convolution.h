#pragma once

// Every product of an input and constant weights, with what is fused into it, in one description.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "cpu/kernels/epilogue.h"
#include "cpu/layers/lowering.h"
#include "darter/packed_views.h"
#include "ops/linear/arithmetic.h"
#include "ops/window.h"

namespace darter::cpu {

// Weight (output, tap, channel) is element first + output * output_stride + tap * tap_stride +
// channel * channel_stride, with taps numbered row by row.
struct Filter {
  const Value* constant = nullptr;
  // Float32, float16, int8 or uint8; or int16 with `derive`. Narrower integers count as int8.
  DType type = DType::kFloat32;
  int32_t zero_point = 0;
  int32_t channels = 1;  // Read by each output.
  int64_t output_stride = 0;
  int64_t tap_stride = 0;
  int64_t channel_stride = 1;
  int64_t first = 0;  // Only for EmitProducts and EmitDense, and only of floats.
  // If set, it writes the weights of an output, which are computed from the constant.
  std::function<void(int32_t output, void* weights)> derive{};

  bool is_narrow() const { return BitsOf(constant->tensor.type) < 8; }
  // An integer weight, less the zero point.
  int32_t Centred(int64_t index) const {
    if (is_narrow()) return SubByteView(constant->tensor)[index] - zero_point;
    const uint8_t stored = static_cast<const uint8_t*>(constant->tensor.data)[index];
    return (type == DType::kInt8 ? int32_t{static_cast<int8_t>(stored)} : stored) - zero_point;
  }
  // The same for a run of weights, which is much faster.
  template <typename T>
  void Centre(int64_t index, std::span<T> centred) const {
    if (is_narrow()) {
      for (T& weight : centred) weight = static_cast<T>(Centred(index++));
      return;
    }
    const uint8_t flip = type == DType::kInt8 ? 0x80 : 0;
    std::ranges::transform(constant->tensor.raw().subspan(index, centred.size()), centred.begin(),
                           [flip, zero = zero_point + flip](std::byte stored) {
                             return static_cast<T>((static_cast<uint8_t>(stored) ^ flip) - zero);
                           });
  }
};

struct Convolution {
  Image input;
  Image output;
  ops::Window window{};
  bool transposed = false;  // See ops::ConvParams.
  bool is_product = false;  // Of matrices, whose rows are the pixels.
  int32_t groups = 1;
  int32_t group_stride = 0;  // In input channels.
  Filter filter{};
  const Tensor* bias = nullptr;
  ops::Arithmetic arithmetic{};
  DType type = DType::kFloat32;  // Of the input.
  DType output_type = DType::kFloat32;

  bool rectified_input = false;  // It comes from a ReLU, so much of it is zero.

  // Float only. The residual may have fewer channels than the output; the rest are zero. For
  // EmitDense it may be one pixel per image.
  Image residual{};
  Epilogue::Kind activation = Epilogue::Kind::kClamp;  // To arithmetic.float_bounds.
  std::vector<float> slopes{};                         // For kPRelu: one, or one per channel.

  Image samples{};  // Under dynamic range, a Sample for each image or, in a product, each pixel.

  std::string label{};
  std::vector<int32_t> model_nodes{};

  bool integer() const { return type != DType::kFloat32; }
  bool depthwise() const { return groups > 1 && filter.channels == 1; }
  bool has_residual() const { return residual.value != kOmitted; }
  bool has_uniform_residual() const {
    return has_residual() && residual.pixels() < output.pixels();
  }

  // Gives `layer` its output and what profiles say of it.
  void Describe(Layer& layer) const {
    layer.output = output.operand();
    layer.label = label;
    layer.model_nodes = model_nodes;
    layer.integer = integer();
    layer.multiply_adds = (transposed ? input : output).pixels() * window.y.size * window.x.size *
                          filter.channels * output.channels;
  }
};

inline int32_t MarginAfter(const ops::WindowAxis& axis, int32_t input) {
  return std::max(axis.Source(axis.output - 1, axis.size - 1) + 1 - input, 0);
}

// The choice of `kind` that was made for the first size of image. An image of one pixel settles
// nothing, since models that take any size are stored with that one.
int32_t Settle(const Lowering& lowering, const Convolution& convolution, char kind,
               const std::function<int32_t()>& choose);

// Whether `id` comes from a ReLU.
bool IsRectified(const Lowering& lowering, ValueId id);

// A matrix product is a 1x1 convolution over whatever pixels its output has.
void DescribeProduct(int32_t depth, int32_t units, Convolution& result);

// Quantizes the input of a dynamic-range convolution, which then reads padded int8.
void EmitSampling(Lowering& lowering, Convolution& convolution);

// A dense convolution that is a step on the way to a node's result.
Status EmitProducts(Lowering& lowering, const Convolution& convolution);

// Like rules, these may decline.
Result<bool> EmitWithImageFeatures(Lowering& lowering, const Convolution& convolution);
Result<bool> EmitVectorProduct(Lowering& lowering, const Convolution& convolution);
Result<bool> EmitOneChannel(Lowering& lowering, const Convolution& convolution);
Result<bool> EmitLongFilter(Lowering& lowering, const Convolution& convolution);
Result<bool> EmitSplitSums(Lowering& lowering, const Convolution& convolution);
Result<bool> EmitWinograd(Lowering& lowering, Convolution convolution);
Result<bool> EmitDense(Lowering& lowering, const Convolution& convolution);
Result<bool> EmitDepthwise(Lowering& lowering, const Convolution& convolution);

}  // namespace darter::cpu
