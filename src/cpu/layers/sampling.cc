// Dynamic-range quantization, ahead of a convolution that then multiplies bytes.

#include "cpu/kernels/sampling.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "cpu/layers/convolution.h"
#include "cpu/layers/operand.h"
#include "ops/linear/dynamic_range.h"

namespace darter::cpu {
namespace {

// Gives one Sample for each image, or for each pixel.
class MeasureLayer final : public Layer {
 public:
  MeasureLayer(const Image& source, const Image& samples, bool per_pixel, bool asymmetric, Isa isa)
      : source_(source),
        per_pixel_(per_pixel),
        asymmetric_(asymmetric),
        kernels_(SamplingKernelsAt(isa)) {
    inputs = {source.operand()};
    output = samples.operand();
    cycles_per_row =
        0.15 * source.row_elements() * (per_pixel ? 1 : source.height) + 60.0 * samples.width;
  }

  RowRange Needs(int /*input*/, RowRange rows) const override {
    return per_pixel_ ? rows : RowRange{0, source_.height};
  }

  void Run(const LayerCall& call) const override {
    const size_t count = per_pixel_ ? source_.channels : source_.row_elements();
    for (int32_t y = call.rows.begin; y < call.rows.end; ++y) {
      const RowRange rows = Needs(0, {y, y + 1});
      for (int32_t x = 0; x < (per_pixel_ ? source_.width : 1); ++x) {
        float range[2] = {};
        for (int32_t row = rows.begin; row < rows.end; ++row) {
          kernels_.widen_range(call.input(0).row<float>(row) + x * count, count, range);
        }
        const auto fit = ops::DynamicQuantization::For(range[0], range[1], asymmetric_);
        call.output().row<Sample>(y)[x] = {fit.scale, fit.zero_point, fit.inverse_scale};
      }
    }
  }

 private:
  Image source_;
  bool per_pixel_;
  bool asymmetric_;
  const SamplingKernels& kernels_;
};

class QuantizeLayer final : public Layer {
 public:
  QuantizeLayer(const Image& source, const Image& samples, const Image& result, bool per_pixel,
                bool asymmetric, Isa isa)
      : pieces_(samples.width),
        count_(source.row_elements() / pieces_),
        per_pixel_(per_pixel),
        lowest_(asymmetric ? -128 : -127),
        kernels_(SamplingKernelsAt(isa)) {
    inputs = {source.operand(), samples.operand()};
    output = result.operand();
    cycles_per_row = 0.3 * source.row_elements() + 20.0 * pieces_;
  }

  RowRange Needs(int input, RowRange rows) const override {
    return input == 0 || per_pixel_ ? rows : RowRange{0, 1};
  }

  void Run(const LayerCall& call) const override {
    for (int32_t y = call.rows.begin; y < call.rows.end; ++y) {
      const Sample* const samples = call.input(1).row<Sample>(per_pixel_ ? y : 0);
      for (int32_t i = 0; i < pieces_; ++i) {
        kernels_.quantize(call.input(0).row<float>(y) + i * count_, count_, samples[i], lowest_,
                          call.output().row<int8_t>(y) + i * count_);
      }
    }
  }

 private:
  int32_t pieces_;  // Of a row, each with its sample.
  size_t count_;
  bool per_pixel_;
  float lowest_;
  const SamplingKernels& kernels_;
};

// The margins that the input of `axis` needs, which is changed to read them as pixels.
std::pair<int32_t, int32_t> TakePadding(ops::WindowAxis& axis, bool transposed, int32_t input,
                                        int32_t output) {
  if (!transposed) {
    const int32_t after = MarginAfter(axis, input);
    return {std::exchange(axis.pad_before, 0), after};
  }
  const int32_t before = std::max(axis.span() - 1 - axis.pad_before, 0) / axis.stride;
  const int32_t after = std::max((output - 1 + axis.pad_before) / axis.stride + 1 - input, 0);
  axis.pad_before += before * axis.stride;
  axis.output += before + after;
  return {before, after};
}

}  // namespace

void EmitSampling(Lowering& lowering, Convolution& convolution) {
  const Image source = convolution.input;
  const bool per_pixel = convolution.is_product;
  const bool asymmetric = convolution.arithmetic.asymmetric_input;
  convolution.samples = lowering.Temporary({.batches = source.batches,
                                            .height = per_pixel ? source.height : 1,
                                            .width = per_pixel ? source.width : 1,
                                            .element_bytes = sizeof(Sample)});
  lowering.EmitHelper(std::make_unique<MeasureLayer>(source, convolution.samples, per_pixel,
                                                     asymmetric, lowering.isa()));

  // The byte that stands for zero is not known yet, so floats are padded.
  auto& [y, x] = convolution.window;
  const auto [top, bottom] =
      TakePadding(y, convolution.transposed, source.height, convolution.output.height);
  const auto [left, right] =
      TakePadding(x, convolution.transposed, source.width, convolution.output.width);
  const Margins margins{top, bottom, left, right};
  const Image padded =
      margins == Margins{} ? source : EmitOperand(lowering, source, {.margins = margins});

  Image bytes = padded;
  bytes.element_bytes = 1;
  convolution.input = lowering.Temporary(bytes);
  convolution.type = DType::kInt8;
  lowering.EmitHelper(std::make_unique<QuantizeLayer>(
      padded, convolution.samples, convolution.input, per_pixel, asymmetric, lowering.isa()));
}

}  // namespace darter::cpu
