// AudioSpectrogram gives the magnitudes of the spectra of Hann-windowed frames: from
// [sample, channel] to [channel, frame, bin].

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "ops/layout/outputs.h"
#include "ops/param_span.h"
#include "ops/signal/custom_options.h"
#include "ops/signal/fft.h"

namespace darter::ops {
namespace {

struct SpectrogramParams {
  RealFft<double> fft;
  ParamSpan<double> window;
  int32_t stride;
  bool squared;
};

Status Prepare(OpContext& node) {
  const Tensor& input = node.input(0);
  RETURN_IF_ERROR(RequireRank(input, 2, "the input"));
  SpectrogramParams params{};
  ASSIGN_OR_RETURN(const int32_t size, IntOption(node, "window_size", 2, 1 << 24));
  ASSIGN_OR_RETURN(params.stride, IntOption(node, "stride", 1));
  ASSIGN_OR_RETURN(params.squared, BoolOption(node, "magnitude_squared"));
  const auto length = static_cast<int32_t>(std::bit_ceil(static_cast<uint32_t>(size)));
  ASSIGN_OR_RETURN(params.fft, RealFft<double>::Plan(node, length, FftDirection::kForward));
  ASSIGN_OR_RETURN(params.window, node.NewArray<double>(size));
  for (int32_t i = 0; i < size; ++i) {
    params.window[i] = 0.5 - 0.5 * OnUnitCircle(2 * std::numbers::pi * i / size).real;
  }
  RETURN_IF_ERROR(node.SetParams(params));
  RETURN_IF_ERROR(node.RequestScratch((length + 2 * params.fft.bins()) * sizeof(double)));
  const int32_t frames = input.dim(0) < size ? 0 : (input.dim(0) - size) / params.stride + 1;
  return SetOutput(node, 0, DType::kFloat32, {input.dim(1), frames, params.fft.bins()});
}

Status Eval(OpContext& node) {
  const auto& [fft, window, stride, squared] = node.params<SpectrogramParams>();
  const TensorView<const float> input = node.input(0).view<float>();
  const TensorView<float> output = node.output(0).view<float>();
  auto* samples = node.scratch<double>();
  const std::span spectrum(reinterpret_cast<Complex<double>*>(samples + fft.length()), fft.bins());
  std::fill_n(samples, fft.length(), 0.0);
  float* magnitude = output.data();
  for (const Index& at : Indices(output.shape().slice(0, 2))) {
    const float* frame = &input(int64_t{at[1]} * stride, at[0]);
    for (size_t i = 0; i < window.size(); ++i) samples[i] = frame[i * input.dim(1)] * window[i];
    fft.Forward(samples, spectrum.data());
    for (const auto [real, imag] : spectrum) {
      const auto power = static_cast<float>(real * real + imag * imag);
      *magnitude++ = squared ? power : std::sqrt(power);
    }
  }
  return {};
}

}  // namespace

extern const Operator kAudioSpectrogram = {.custom_name = "AudioSpectrogram",
                                           .types = {DType::kFloat32},
                                           .prepare = Prepare,
                                           .eval = Eval};

}  // namespace darter::ops
