// The Signal operators that lead from a frame of samples to its spectrum, and back. A spectrum
// interleaves real and imaginary parts along its last axis.

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <type_traits>

#include "base/fixed_point.h"
#include "ops/layout/outputs.h"
#include "ops/signal/custom_options.h"
#include "ops/signal/fft.h"

namespace darter::ops {
namespace {

Status PrepareWindow(OpContext& node) {
  const Tensor& input = node.input(0);
  const Tensor& weights = node.input(1);
  RETURN_IF_ERROR(RequireType(weights, DType::kInt16, "the weights"));
  REQUIRE(weights.rank() == 1 && weights.dim(0) > 0 && input.elements() % weights.dim(0) == 0,
          "weights {} must be a vector whose length divides input {}", weights.shape, input.shape);
  ASSIGN_OR_RETURN(const int32_t shift, IntOption(node, "shift", 0, 31));
  RETURN_IF_ERROR(node.SetParams(shift));
  return SetOutput(node, 0, DType::kInt16, input.shape);
}

Status EvalWindow(OpContext& node) {
  const int32_t shift = node.params<int32_t>();
  const std::span<const int16_t> input = node.input(0).flat<int16_t>();
  const std::span<const int16_t> weights = node.input(1).flat<int16_t>();
  const std::span<int16_t> output = node.output(0).flat<int16_t>();
  for (size_t start = 0; start < input.size(); start += weights.size()) {
    for (size_t i = 0; i < weights.size(); ++i) {
      output[start + i] = SaturateTo<int16_t>((input[start + i] * weights[i]) >> shift);
    }
  }
  return {};
}

Status PrepareAutoScale(OpContext& node) {
  RETURN_IF_ERROR(RequireRank(node.input(0), 1, "the input"));
  RETURN_IF_ERROR(SetOutput(node, 0, DType::kInt16, node.input(0).shape));
  return SetOutput(node, 1, DType::kInt32, {});
}

// Shifts the samples left as far as they can go, and says how far.
Status EvalAutoScale(OpContext& node) {
  const std::span<const int16_t> input = node.input(0).flat<int16_t>();
  uint32_t peak = 0;
  for (const int16_t sample : input) peak = std::max<uint32_t>(peak, std::abs(sample));
  const int shift = peak == 0 ? 0 : std::max(15 - static_cast<int>(std::bit_width(peak)), 0);
  std::ranges::transform(input, node.output(0).flat<int16_t>().begin(),
                         [shift](int16_t sample) { return static_cast<int16_t>(sample << shift); });
  node.output(1).view<int32_t>()() = shift;
  return {};
}

using FftTypes = TypeList<float, int16_t, int32_t>;

template <FftDirection kDirection>
Status PrepareFft(OpContext& node) {
  const Tensor& input = node.input(0);
  REQUIRE(input.rank() >= 1, "the input must not be a scalar");
  ASSIGN_OR_RETURN(const int32_t length, IntOption(node, "fft_length", 2));
  RETURN_IF_ERROR(FftTypes::Visit(input.type, [&]<typename T>(T /*tag*/) -> Status {
    ASSIGN_OR_RETURN(const auto fft, RealFft<T>::Plan(node, length, kDirection));
    return node.SetParams(fft);
  }));
  Shape shape = input.shape;
  if constexpr (kDirection == FftDirection::kForward) {
    REQUIRE(shape.back() <= length, "the frames of input {} must fit FFT length {}", shape, length);
    RETURN_IF_ERROR(node.RequestScratch(length * ElementBytes(input)));
    shape.back() = length + 2;
  } else {
    REQUIRE(shape.back() == length + 2, "FFT length {} needs spectra of {} numbers, not input {}",
            length, length + 2, shape);
    shape.back() = length;
  }
  return SetOutput(node, 0, input.type, shape);
}

Status EvalRfft(OpContext& node) {
  const Tensor& input = node.input(0);
  return FftTypes::Visit(input.type, [&]<typename T>(T zero) {
    const auto& fft = node.params<RealFft<T>>();
    T* padded = node.scratch<T>();
    std::fill_n(padded, fft.length(), zero);
    for (const Index& frame : Indices(input.shape.slice(0, input.rank() - 1))) {
      std::ranges::copy(input.view<T>().slice(frame), padded);
      fft.Forward(padded,
                  reinterpret_cast<Complex<T>*>(node.output(0).view<T>().slice(frame).data()));
    }
  });
}

Status EvalIrfft(OpContext& node) {
  const Tensor& input = node.input(0);
  return FftTypes::Visit(input.type, [&]<typename T>(T /*tag*/) {
    const auto& fft = node.params<RealFft<T>>();
    const TensorView<T> output = node.output(0).view<T>();
    for (const Index& frame : Indices(input.shape.slice(0, input.rank() - 1))) {
      fft.Inverse(reinterpret_cast<const Complex<T>*>(input.view<T>().slice(frame).data()),
                  output.slice(frame).data());
    }
    if constexpr (std::is_floating_point_v<T>) {
      for (T& sample : output) sample /= static_cast<T>(fft.length());
    }
  });
}

struct Band {
  int32_t start;
  int32_t end;
};

Status PrepareEnergy(OpContext& node) {
  RETURN_IF_ERROR(RequireRank(node.input(0), 1, "the input"));
  const int32_t bins = node.input(0).dim(0) / 2;
  ASSIGN_OR_RETURN(const int32_t start, IntOption(node, "start_index", 0, bins));
  ASSIGN_OR_RETURN(const int32_t end, IntOption(node, "end_index", start, bins));
  RETURN_IF_ERROR(node.SetParams(Band{start, end}));
  return SetOutput(node, 0, DType::kUInt32, {bins});
}

// Bins outside the band are zero.
Status EvalEnergy(OpContext& node) {
  const auto [start, end] = node.params<Band>();
  const auto* spectrum = static_cast<const Complex<int16_t>*>(node.input(0).data);
  const std::span<uint32_t> energies = node.output(0).flat<uint32_t>();
  std::ranges::fill(energies, 0);
  for (int32_t bin = start; bin < end; ++bin) {
    const auto [real, imag] = spectrum[bin];
    energies[bin] = static_cast<uint32_t>(real * real) + static_cast<uint32_t>(imag * imag);
  }
  return {};
}

}  // namespace

extern const Operator kSignalWindow = {.custom_name = "SignalWindow",
                                       .inputs = {2},
                                       .types = {DType::kInt16},
                                       .in_place = {0},
                                       .prepare = PrepareWindow,
                                       .eval = EvalWindow};

extern const Operator kSignalFftAutoScale = {.custom_name = "SignalFftAutoScale",
                                             .outputs = {2},
                                             .types = {DType::kInt16},
                                             .in_place = {0},
                                             .prepare = PrepareAutoScale,
                                             .eval = EvalAutoScale};

extern const Operator kSignalRfft = {.custom_name = "SignalRfft",
                                     .types = FftTypes::kSet,
                                     .prepare = PrepareFft<FftDirection::kForward>,
                                     .eval = EvalRfft};

extern const Operator kSignalIrfft = {.custom_name = "SignalIrfft",
                                      .types = FftTypes::kSet,
                                      .prepare = PrepareFft<FftDirection::kInverse>,
                                      .eval = EvalIrfft};

extern const Operator kSignalEnergy = {.custom_name = "SignalEnergy",
                                       .types = {DType::kInt16},
                                       .prepare = PrepareEnergy,
                                       .eval = EvalEnergy};

}  // namespace darter::ops
