// Float products that no packed layer takes: FULLY_CONNECTED and CONV_2D with weights that change,
// as in training, and CONV_3D. The windows of a few pixels are written out as rows of a matrix.

#include <algorithm>
#include <array>
#include <utility>

#include "cpu/layers/pointwise/operators.h"
#include "cpu/layers/rules.h"
#include "cpu/layers/sequence/items.h"
#include "cpu/layers/sequence/matrices.h"
#include "ops/linear/conv.h"
#include "ops/linear/conv_3d.h"
#include "ops/linear/matmul.h"

namespace darter::cpu {
namespace {

// The input as volumes, and the window that slides over them.
struct Patches {
  std::array<int32_t, 3> extents{1, 1, 1};
  std::array<ops::WindowAxis, 3> axes{{{.output = 1}, {.output = 1}, {.output = 1}}};
  int32_t channels = 1;

  int64_t depth() const { return int64_t{channels} * axes[0].size * axes[1].size * axes[2].size; }
  // Whether the patches are the pixels of the input.
  bool AreInPlace() const {
    return depth() == channels &&
           std::ranges::equal(extents, axes, {}, {}, &ops::WindowAxis::output);
  }

  void Write(const float* input, int64_t pixel, float* patch) const {
    int32_t at[3];
    ops::Interval taps[3];
    bool whole = true;
    for (int i = 2; i >= 0; pixel /= axes[i--].output) {
      at[i] = static_cast<int32_t>(pixel % axes[i].output);
      taps[i] = axes[i].TapsInside(at[i], extents[i]);
      whole = whole && taps[i].size() == axes[i].size;
    }
    if (!whole) std::fill_n(patch, depth(), 0.0F);
    const int64_t run = axes[2].dilation == 1 ? taps[2].size() : 1;
    for (int32_t z = taps[0].begin; z < taps[0].end; ++z) {
      for (int32_t y = taps[1].begin; y < taps[1].end; ++y) {
        const int64_t plane = pixel * extents[0] + axes[0].Source(at[0], z);
        const int64_t row = (plane * extents[1] + axes[1].Source(at[1], y)) * extents[2];
        const int64_t first_tap = (int64_t{z} * axes[1].size + y) * axes[2].size;
        for (int64_t x = taps[2].begin; x < taps[2].end; x += run) {
          std::copy_n(input + (row + axes[2].Source(at[2], static_cast<int32_t>(x))) * channels,
                      run * channels, patch + (first_tap + x) * channels);
        }
      }
    }
  }
};

void Finish(const Tensor* bias, ops::Bounds<float> bounds, int32_t channels,
            std::span<float> sums) {
  const float* const terms = bias != nullptr ? bias->flat<float>().data() : nullptr;
  for (float* sum = sums.data(); sum != sums.data() + sums.size(); sum += channels) {
    for (int32_t i = 0; i < channels; ++i) {
      sum[i] = bounds.Clamp(terms != nullptr ? sum[i] + terms[i] : sum[i]);
    }
  }
}

// An item is one pixel of the output.
Result<bool> Emit(Lowering& lowering, const StageNode& node, const Patches& patches,
                  const Matrices& weights, const ops::Arithmetic& arithmetic) {
  if (arithmetic.scheme != ops::Scheme::kFloat) return false;
  const Tensor& input = lowering.tensor(node.inputs[0]);
  const Tensor& output = lowering.tensor(node.outputs[0]);
  const ValueId bias_id = node.optional_input(2);
  const Tensor* bias = bias_id != kOmitted ? &lowering.tensor(bias_id) : nullptr;
  const auto depth = static_cast<int32_t>(patches.depth());
  const int32_t channels = output.shape.back();
  const auto pixels = static_cast<int32_t>(output.elements() / channels);
  ASSIGN_OR_RETURN(MatrixProduct product,
                   MatrixProduct::Create(lowering, {.rows = pixels,
                                                    .depth = depth,
                                                    .columns = channels,
                                                    .left = {.line = depth},
                                                    .right = weights.strides,
                                                    .output_stride = channels,
                                                    .arithmetic = {.float_bounds = kUnbounded}}));
  Step step{.model_nodes = {node.model_node},
            .multiply_adds = output.elements() * depth,
            .reads = {node.inputs[0]},
            .writes = node.outputs};
  weights.AddTo(step);
  if (bias != nullptr) step.reads.push_back(bias_id);

  Items items{
      .count = pixels,
      .cycles = product.cycles(),
      .scratch_bytes = product.scratch_bytes() + size_t{4} * depth * product.rows_at_once()};
  items.run = [=, &input, &output, bounds = arithmetic.float_bounds, product = std::move(product)](
                  int64_t pixel, int64_t end, std::byte* scratch) {
    const float* const values = input.flat<float>().data();
    auto* const written = reinterpret_cast<float*>(scratch + product.scratch_bytes());
    product.SetRight(weights.At(0), scratch);
    for (int32_t rows = 0; pixel < end; pixel += rows) {
      rows = static_cast<int32_t>(std::min<int64_t>(product.rows_at_once(), end - pixel));
      const bool in_place = patches.AreInPlace();
      for (int64_t i = 0; i < rows && !in_place; ++i) {
        patches.Write(values, pixel + i, written + i * depth);
      }
      float* const sums = static_cast<float*>(output.data) + pixel * channels;
      product.Multiply(
          {reinterpret_cast<const std::byte*>(in_place ? values + pixel * depth : written),
           weights.At(0), reinterpret_cast<std::byte*>(sums), rows, depth, channels},
          scratch);
      Finish(bias, bounds, channels, {sums, size_t{1} * rows * channels});
    }
  };
  RETURN_IF_ERROR(EmitItems(lowering, std::move(step), std::move(items)));
  return true;
}

}  // namespace

Result<bool> LowerPatches(Lowering& lowering, const StageNode& node) {
  const OpCode code = node.op->code;
  if (code == OpCode::kFullyConnected) {
    const auto& params = node.params<ops::FullyConnectedParams>();
    return Emit(lowering, node, {.channels = params.depth},
                Matrices::Of(lowering, node.inputs[1], {}, true, Matrices::Side::kRight),
                params.arithmetic);
  }
  if (code != OpCode::kConv2D && code != OpCode::kConv3D) return false;
  const Shape& input = lowering.tensor(node.inputs[0]).shape;
  const Tensor& filter = lowering.tensor(node.inputs[1]);
  Matrices weights{.id = node.inputs[1], .tensor = &filter};
  if (code == OpCode::kConv3D) {
    const auto& params = node.params<ops::Conv3DParams>();
    weights.strides.depth = filter.dim(4);
    return Emit(lowering, node,
                {{input[1], input[2], input[3]}, std::to_array(params.axes), input[4]}, weights,
                params.arithmetic);
  }
  const auto& params = node.params<ops::ConvParams>();
  // Constant weights come here with windows that are mostly padding, which the reference skips.
  if (params.groups > 1 || (lowering.Weights(node.inputs[1]) != nullptr &&
                            filter.dim(1) * filter.dim(2) > input[1] * input[2])) {
    return false;
  }
  weights.strides.line = filter.shape.elements(1, 4);
  return Emit(
      lowering, node,
      {{1, input[1], input[2]}, {{{.output = 1}, params.window.y, params.window.x}}, input[3]},
      weights, params.arithmetic);
}

}  // namespace darter::cpu
