// Depthwise convolutions that read their operands where they are. That suits weights that change,
// and streaming models, whose few outputs would not repay interleaving the input.

#include <utility>
#include <vector>

#include "cpu/integer_math.h"
#include "cpu/kernels/dots.h"
#include "cpu/layers/fields.h"
#include "cpu/layers/rules.h"
#include "ops/linear/conv.h"

namespace darter::cpu {
namespace {

constexpr int64_t kFewPixels = 4;

// Its inputs are the image, the weights and any bias that is not constant.
class DirectDepthwiseLayer final : public Layer {
 public:
  DirectDepthwiseLayer(const Convolution& convolution, Ending ending, const DotKernels& kernels)
      : source_(convolution.input),
        window_(convolution.window),
        zero_point_(convolution.arithmetic.input_zero_point),
        ending_(ending),
        weigh_(convolution.integer() ? kernels.weigh_bytes : kernels.weigh_floats),
        finish_(convolution.integer() ? kernels.finish_integers : kernels.finish_floats) {
    convolution.Describe(*this);
    inputs = {source_.operand()};
    cycles_per_row =
        window_.x.output * (60 + 1.5 * Taps() * CeilDivide(source_.channels, kernels.lanes));
  }

  RowRange Needs(int input, RowRange rows) const override {
    if (input > 0) return {0, 1};
    return RowsUnder(window_.y, rows, source_.height);
  }

  size_t ScratchBytes(int32_t /*most_rows*/) const override {
    return SumsBytes() + Taps() * sizeof(ChannelTap);
  }

  void Run(const LayerCall& call) const override {
    const size_t pixel_bytes = source_.pixel_bytes();
    auto* const taps = reinterpret_cast<ChannelTap*>(call.scratch + SumsBytes());
    // Copies, which the stores of taps cannot change.
    const RowBuffer image = call.input(0);
    const ops::Window window = window_;
    const std::byte* const weights = call.input(1).row(0);
    for (int32_t y = call.rows.begin; y < call.rows.end; ++y) {
      const ops::Interval rows = window.y.TapsInside(y, source_.height);
      for (int32_t x = 0; x < window.x.output; ++x) {
        const ops::Interval columns = window.x.TapsInside(x, source_.width);
        int32_t count = 0;
        for (int32_t i = rows.begin; i < rows.end; ++i) {
          const std::byte* const row = image.row(window.y.Source(y, i));
#pragma GCC unroll 1
          for (int32_t j = columns.begin; j < columns.end; ++j) {
            taps[count++] = {row + window.x.Source(x, j) * pixel_bytes,
                             weights + (i * window.x.size + j) * pixel_bytes};
          }
        }
        weigh_(taps, count, source_.channels, zero_point_, call.scratch);
        finish_({.sums = call.scratch,
                 .count = source_.channels,
                 .fields = ending_.fields,
                 .epilogue = ending_.epilogue,
                 .residual = inputs.size() > 2 ? call.input(2).row<float>(0) : nullptr,
                 .output = call.output().row(y) + x * pixel_bytes});
      }
    }
  }

 private:
  int64_t Taps() const { return int64_t{window_.y.size} * window_.x.size; }
  size_t SumsBytes() const { return AlignedSize(size_t{4} * source_.channels); }

  Image source_;
  ops::Window window_;
  int32_t zero_point_;
  Ending ending_;
  DotKernels::WeighChannels weigh_;
  decltype(DotKernels::finish_floats) finish_;
};

}  // namespace

Result<bool> LowerDirectDepthwise(Lowering& lowering, const StageNode& node) {
  if (node.op->code != OpCode::kDepthwiseConv2D) return false;
  const auto& params = node.params<ops::ConvParams>();
  const DType type = lowering.tensor(node.inputs[0]).type;
  const ValueId bias = node.optional_input(2);
  const Convolution convolution{.input = lowering.ImageOf(node.inputs[0]),
                                .output = lowering.ImageOf(node.outputs[0]),
                                .window = params.window,
                                .bias = lowering.Constant(bias),
                                .arithmetic = params.arithmetic,
                                .type = type,
                                .output_type = lowering.tensor(node.outputs[0]).type};
  const Image& in = convolution.input;
  const DotKernels& kernels = DotKernelsAt(lowering.isa());
  const bool bias_changes = bias != kOmitted && convolution.bias == nullptr;
  const bool streams = (in.height == 1 || in.width == 1) &&
                       convolution.output.pixels() <= kFewPixels &&
                       lowering.Constant(node.inputs[1]) != nullptr;
  const bool bytes =
      type == DType::kInt8 && !bias_changes && params.arithmetic.weights_zero_point == 0;
  if ((!streams && !bias_changes && lowering.Weights(node.inputs[1]) != nullptr) ||
      (!bytes && type != DType::kFloat32) || lowering.tensor(node.inputs[1]).type != type ||
      convolution.output_type != type || in.channels != convolution.output.channels ||
      in.channels < kernels.lanes) {
    return false;
  }

  ASSIGN_OR_RETURN(EndingWriter writer,
                   EndingWriter::Create(lowering.stage(), convolution, kernels.lanes,
                                        CeilDivide(in.channels, kernels.lanes), 0));
  // As if each channel had every weight at both of its extremes.
  const std::vector<WeightSums> bounds(
      in.channels, {0, int64_t{2} * 128 * params.window.y.size * params.window.x.size});
  auto layer = std::make_unique<DirectDepthwiseLayer>(
      convolution, writer.Write(0, in.channels, bounds), kernels);
  const auto read_whole = [&](ValueId id) {
    layer->inputs.push_back({id, {.row_bytes = lowering.tensor(id).bytes}});
  };
  read_whole(node.inputs[1]);
  if (bias_changes) read_whole(bias);
  lowering.Emit(std::move(layer));
  return true;
}

}  // namespace darter::cpu
