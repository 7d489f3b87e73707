// The Signal operators that lead from the energies of a spectrum to features, in integers: mel
// filters, a square root, noise subtraction, gain control and a logarithm.

#include <algorithm>
#include <array>
#include <bit>

#include "ops/layout/outputs.h"
#include "ops/signal/custom_options.h"

namespace darter::ops {
namespace {

// A band is the stretch of bins between the peaks of two filters. It adds to the filter that peaks
// at its start with the falling weights, and to the next with the rising ones.
enum FilterInput { kEnergies, kFalling, kRising, kFirstBins, kFirstWeights, kWidths };

Status PrepareFilterBank(OpContext& node) {
  ASSIGN_OR_RETURN(const int32_t channels, IntOption(node, "num_channels", 1));
  for (int i = kEnergies; i <= kWidths; ++i) {
    const Tensor& input = node.input(i);
    RETURN_IF_ERROR(RequireRank(input, 1, "every input"));
    if (i != kEnergies) RETURN_IF_ERROR(RequireType(input, DType::kInt16, "a table"));
    REQUIRE(i < kFirstBins || input.dim(0) > channels,
            "{} channels need one more band than that, but input {} has {}", channels, i,
            input.dim(0));
  }
  RETURN_IF_ERROR(RequireShape(node.input(kRising), node.input(kFalling).shape, "the unweights"));
  return SetOutput(node, 0, DType::kUInt64, {channels});
}

Status EvalFilterBank(OpContext& node) {
  const auto table = [&](FilterInput i) { return node.input(i).flat<int16_t>(); };
  const std::span<const uint32_t> energies = node.input(kEnergies).flat<uint32_t>();
  const std::span<uint64_t> channels = node.output(0).flat<uint64_t>();
  std::ranges::fill(channels, 0);
  for (size_t band = 0; band <= channels.size(); ++band) {
    const int32_t bin = table(kFirstBins)[band];
    const int32_t weight = table(kFirstWeights)[band];
    const int32_t width = table(kWidths)[band];
    if (width <= 0) continue;
    REQUIRE(bin >= 0 && bin + width <= std::ssize(energies) && weight >= 0 &&
                weight + width <= std::ssize(table(kFalling)),
            "band {}, of {} from bin {} and weight {}, must lie within the {} bins and {} weights",
            band, width, bin, weight, energies.size(), table(kFalling).size());
    const auto weigh = [&](std::span<const int16_t> weights) {
      uint64_t sum = 0;
      for (int32_t i = 0; i < width; ++i) sum += uint64_t{energies[bin + i]} * weights[weight + i];
      return sum;
    };
    if (band > 0) channels[band - 1] += weigh(table(kFalling));
    if (band < channels.size()) channels[band] += weigh(table(kRising));
  }
  return {};
}

Status PreparePerChannel(OpContext& node, DType output_type) {
  RETURN_IF_ERROR(RequireRank(node.input(0), 1, "the input"));
  return SetOutput(node, 0, output_type, node.input(0).shape);
}

// To nearest, except that it keeps to half the width of a 32- or 64-bit value.
uint32_t RoundedRoot(uint64_t value) {
  uint64_t root = 0;
  for (uint64_t bit = uint64_t{1} << 31; bit != 0; bit >>= 1) {
    if ((root + bit) * (root + bit) <= value) root += bit;
  }
  const bool round_up = value - root * root > root && root != UINT16_MAX && root != UINT32_MAX;
  return static_cast<uint32_t>(root) + (round_up ? 1 : 0);
}

Status PrepareSquareRoot(OpContext& node) {
  RETURN_IF_ERROR(RequireScalar(node.input(1), DType::kInt32, "the scale bits"));
  return PreparePerChannel(node, DType::kUInt32);
}

Status EvalSquareRoot(OpContext& node) {
  const int32_t shift = node.input(1).flat<int32_t>()[0];
  REQUIRE(shift >= 0 && shift < 32, "the scale bits must be from 0 to 31, not {}", shift);
  std::ranges::transform(node.input(0).flat<uint64_t>(), node.output(0).flat<uint32_t>().begin(),
                         [shift](uint64_t value) { return RoundedRoot(value) >> shift; });
  return {};
}

struct SubtractionParams {
  // For even channels, then for odd ones.
  uint64_t signal_weights[2];
  uint64_t noise_weights[2];
  uint64_t least_remaining;
  int32_t weight_bits;  // The fractional bits of the three above.
  int32_t noise_bits;   // Those of the noise estimate.
  bool clamps_noise;
};

Status PrepareSubtraction(OpContext& node) {
  SubtractionParams params{};
  ASSIGN_OR_RETURN(params.signal_weights[0], IntOption(node, "smoothing", 0));
  ASSIGN_OR_RETURN(params.signal_weights[1], IntOption(node, "alternate_smoothing", 0));
  ASSIGN_OR_RETURN(params.noise_weights[0], IntOption(node, "one_minus_smoothing", 0));
  ASSIGN_OR_RETURN(params.noise_weights[1], IntOption(node, "alternate_one_minus_smoothing", 0));
  ASSIGN_OR_RETURN(params.least_remaining, IntOption(node, "min_signal_remaining", 0));
  ASSIGN_OR_RETURN(params.weight_bits, IntOption(node, "spectral_subtraction_bits", 0, 63));
  ASSIGN_OR_RETURN(params.noise_bits, IntOption(node, "smoothing_bits", 0, 31));
  ASSIGN_OR_RETURN(params.clamps_noise, BoolOption(node, "clamping"));
  ASSIGN_OR_RETURN(const int32_t channels, IntOption(node, "num_channels", 1));
  RETURN_IF_ERROR(RequireShape(node.input(0), {channels}, "the input"));
  RETURN_IF_ERROR(node.SetParams(params));
  RETURN_IF_ERROR(node.RequestState(channels * sizeof(uint32_t)));
  RETURN_IF_ERROR(SetOutput(node, 0, DType::kUInt32, {channels}));
  return SetOutput(node, 1, DType::kUInt32, {channels});
}

// The noise is a moving average of the signal, and is also the second output.
Status EvalSubtraction(OpContext& node) {
  const auto& params = node.params<SubtractionParams>();
  const std::span<const uint32_t> input = node.input(0).flat<uint32_t>();
  const std::span<uint32_t> output = node.output(0).flat<uint32_t>();
  auto* noise = node.state<uint32_t>();
  for (size_t i = 0; i < input.size(); ++i) {
    const uint32_t signal = input[i] << params.noise_bits;
    const uint64_t blend =
        signal * params.signal_weights[i % 2] + noise[i] * params.noise_weights[i % 2];
    noise[i] = static_cast<uint32_t>(blend >> params.weight_bits);
    const uint32_t removed = std::min(noise[i], signal);
    if (params.clamps_noise) noise[i] = removed;
    const auto least =
        static_cast<uint32_t>((input[i] * params.least_remaining) >> params.weight_bits);
    output[i] = std::max((signal - removed) >> params.noise_bits, least);
  }
  std::copy_n(noise, input.size(), node.output(1).flat<uint32_t>().begin());
  return {};
}

// A gain table has the gains of 0 and 1, and then a quadratic for each further bit width of the
// noise: three coefficients and a gap.
constexpr int32_t kGainTableSize = 125;

int16_t GainFor(uint32_t noise, std::span<const int16_t> table) {
  if (noise <= 2) return table[noise];
  const int width = std::bit_width(noise);
  const int16_t* coefficients = &table[4 * width - 6];
  const int64_t fraction = (noise << (32 - width) >> 21) & 0x3FF;  // After the leading one.
  const int64_t slope = coefficients[1] * 32 + ((coefficients[2] * fraction) >> 5);
  return static_cast<int16_t>(coefficients[0] + ((slope * fraction + (1 << 14)) >> 15));
}

// x^2 / 4 below 2, and x - 1 above: from 12 fractional bits to 6.
uint32_t Compress(uint32_t ratio) {
  return ratio < (2 << 12) ? (ratio * ratio) >> 20 : (ratio >> 6) - (1 << 6);
}

Status PreparePcan(OpContext& node) {
  RETURN_IF_ERROR(RequireType(node.input(1), DType::kUInt32, "the noise estimate"));
  RETURN_IF_ERROR(RequireShape(node.input(1), node.input(0).shape, "the noise estimate"));
  RETURN_IF_ERROR(RequireType(node.input(2), DType::kInt16, "the gain table"));
  REQUIRE(node.input(2).elements() >= kGainTableSize, "the gain table needs {} entries, not {}",
          kGainTableSize, node.input(2).elements());
  ASSIGN_OR_RETURN(const int32_t shift, IntOption(node, "snr_shift", 0, 63));
  RETURN_IF_ERROR(node.SetParams(shift));
  return PreparePerChannel(node, DType::kUInt32);
}

Status EvalPcan(OpContext& node) {
  const int32_t shift = node.params<int32_t>();
  const std::span<const int16_t> table = node.input(2).flat<int16_t>();
  std::ranges::transform(node.input(0).flat<uint32_t>(), node.input(1).flat<uint32_t>(),
                         node.output(0).flat<uint32_t>().begin(),
                         [&](uint64_t signal, uint32_t noise) {
                           const auto gain = static_cast<uint32_t>(GainFor(noise, table));
                           return Compress(static_cast<uint32_t>((signal * gain) >> shift));
                         });
  return {};
}

// log2(1 + x) - x with 16 fractional bits, for x in steps of 1/128. Squaring a number moves the
// next bit of its logarithm in front of the point.
constexpr auto kLogBends = [] {
  std::array<int16_t, 129> bends{};
  for (int step = 0; step < 128; ++step) {
    double power = 1 + step / 128.0;
    int32_t logarithm = 0;
    for (int bit = 0; bit < 17; ++bit) {
      power *= power;
      logarithm = 2 * logarithm + (power >= 2 ? 1 : 0);
      if (power >= 2) power /= 2;
    }
    bends[step] = static_cast<int16_t>((logarithm + 1) / 2 - step * 512);
  }
  return bends;
}();

// The natural logarithm of a positive value, with 16 fractional bits. The interpolation is 128
// times too flat, as in the front end that models are trained with.
uint64_t NaturalLog(uint32_t value) {
  constexpr uint64_t kLogOfTwo = 45426;
  const int exponent = std::bit_width(value) - 1;
  const auto fraction = static_cast<int32_t>((value << (31 - exponent) >> 15) & 0xFFFF);
  const int16_t* bends = &kLogBends[fraction / 512];
  const int32_t bend = bends[0] + (((bends[1] - bends[0]) * (fraction % 512)) >> 16);
  return (kLogOfTwo * ((exponent << 16) + fraction + bend) + (1 << 15)) >> 16;
}

struct LogParams {
  int32_t input_shift;
  int32_t output_scale;
};

Status PrepareLog(OpContext& node) {
  ASSIGN_OR_RETURN(const int32_t shift, IntOption(node, "input_correction_bits", 0, 31));
  ASSIGN_OR_RETURN(const int32_t scale, IntOption(node, "output_scale", 0));
  RETURN_IF_ERROR(node.SetParams(LogParams{shift, scale}));
  return PreparePerChannel(node, DType::kInt16);
}

Status EvalLog(OpContext& node) {
  const auto& params = node.params<LogParams>();
  int16_t* output = node.output(0).view<int16_t>().data();
  for (const uint32_t value : node.input(0).flat<uint32_t>()) {
    const uint64_t scaled =
        NaturalLog(std::max<uint32_t>(value << params.input_shift, 1)) * params.output_scale;
    *output++ = static_cast<int16_t>(std::min<uint64_t>((scaled + (1 << 15)) >> 16, INT16_MAX));
  }
  return {};
}

}  // namespace

extern const Operator kSignalFilterBank = {.custom_name = "SignalFilterBank",
                                           .inputs = {6},
                                           .types = {DType::kUInt32},
                                           .prepare = PrepareFilterBank,
                                           .eval = EvalFilterBank};

extern const Operator kSignalFilterBankSquareRoot = {.custom_name = "SignalFilterBankSquareRoot",
                                                     .inputs = {2},
                                                     .types = {DType::kUInt64},
                                                     .prepare = PrepareSquareRoot,
                                                     .eval = EvalSquareRoot};

extern const Operator kSignalFilterBankSpectralSubtraction = {
    .custom_name = "SignalFilterBankSpectralSubtraction",
    .outputs = {2},
    .types = {DType::kUInt32},
    .traits = {OpTrait::kSideEffects},
    .prepare = PrepareSubtraction,
    .eval = EvalSubtraction};

extern const Operator kSignalPcan = {.custom_name = "SignalPCAN",
                                     .inputs = {3},
                                     .types = {DType::kUInt32},
                                     .prepare = PreparePcan,
                                     .eval = EvalPcan};

extern const Operator kSignalFilterBankLog = {.custom_name = "SignalFilterBankLog",
                                              .types = {DType::kUInt32},
                                              .prepare = PrepareLog,
                                              .eval = EvalLog};

}  // namespace darter::ops
