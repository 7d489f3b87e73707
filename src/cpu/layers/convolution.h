#pragma once

// Every product of an input and constant weights, with what is fused into it, in one description.

#include <cstdint>
#include <string>
#include <vector>

#include "cpu/kernels/epilogue.h"
#include "cpu/layers/lowering.h"
#include "ops/linear/arithmetic.h"
#include "ops/window.h"

namespace darter::cpu {

// Weight (output, tap, channel) is element output * output_stride + tap * tap_stride + channel *
// channel_stride, with taps numbered row by row.
struct Filter {
  const Value* constant = nullptr;  // Float32, float16, int8 or uint8.
  int32_t channels = 1;             // Read by each output.
  int64_t output_stride = 0;
  int64_t tap_stride = 0;
  int64_t channel_stride = 1;
};

struct Convolution {
  Image input;
  Image output;
  ops::Window window{};
  bool transposed = false;  // See ops::ConvParams.
  int32_t groups = 1;
  Filter filter{};
  const Tensor* bias = nullptr;
  ops::Arithmetic arithmetic{};
  DType type = DType::kFloat32;  // Of the input.
  DType output_type = DType::kFloat32;

  // Float only. The residual may have fewer channels than the output; the rest are zero.
  Image residual{};
  Epilogue::Kind activation = Epilogue::Kind::kClamp;  // To arithmetic.float_bounds.
  const Tensor* slopes = nullptr;                      // For kPRelu: one, or one per channel.

  std::string label{};
  std::vector<int32_t> model_nodes{};

  bool integer() const { return type != DType::kFloat32; }
  bool depthwise() const { return groups > 1 && filter.channels == 1; }
  bool has_residual() const { return residual.value != kOmitted; }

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

// Like rules, these may decline.
Result<bool> EmitDense(Lowering& lowering, const Convolution& convolution);
Result<bool> EmitDepthwise(Lowering& lowering, const Convolution& convolution);

}  // namespace darter::cpu
