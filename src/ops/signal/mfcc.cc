// Mfcc turns frames of squared magnitudes into mel-frequency cepstral coefficients: triangular
// filters that are evenly spaced in mels, a logarithm, and a cosine transform.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "ops/layout/outputs.h"
#include "ops/param_span.h"
#include "ops/signal/custom_options.h"

namespace darter::ops {
namespace {

// A bin lies on the falling side of one filter and the rising side of the next. The filters are
// numbered from 1, with a discarded one at each end.
struct BinShare {
  int32_t filter;
  double falling;
};

struct MfccParams {
  int32_t filters;
  int32_t first_bin;
  ParamSpan<BinShare> shares;
  ParamSpan<double> cosines;  // [coefficient, filter]
};

double Mels(double hertz) { return 1127 * std::log1p(hertz / 700); }

Status PlanFilters(OpContext& node, MfccParams& params) {
  const int32_t bins = node.input(0).dim(2);
  const int32_t rate = node.input(1).flat<int32_t>()[0];
  REQUIRE(bins >= 2, "a frame needs at least 2 bins, not {}", bins);
  REQUIRE(rate > 0, "the sample rate must be positive, not {}", rate);
  ASSIGN_OR_RETURN(const int32_t lowest,
                   IntOption(node, "lower_frequency_limit", 0, INT32_MAX - 1));
  ASSIGN_OR_RETURN(const int32_t highest, IntOption(node, "upper_frequency_limit", lowest + 1));
  const double bin_width = 0.5 * rate / (bins - 1);
  REQUIRE(highest / bin_width < bins, "upper frequency limit {} is above half the sample rate {}",
          highest, rate);
  const int32_t end_bin = static_cast<int32_t>(highest / bin_width) + 1;
  params.first_bin = static_cast<int32_t>(std::min<double>(1.5 + lowest / bin_width, end_bin));
  ASSIGN_OR_RETURN(params.shares, node.NewArray<BinShare>(end_bin - params.first_bin));
  const double spacing = (Mels(highest) - Mels(lowest)) / (params.filters + 1);
  for (int32_t bin = params.first_bin; bin < end_bin; ++bin) {
    const double position = (Mels(bin * bin_width) - Mels(lowest)) / spacing;
    const int32_t filter = std::clamp(static_cast<int32_t>(position), 0, params.filters);
    params.shares[bin - params.first_bin] = {filter, filter + 1 - position};
  }
  return {};
}

Status Prepare(OpContext& node) {
  const Tensor& input = node.input(0);
  RETURN_IF_ERROR(RequireRank(input, 3, "the spectrogram"));
  RETURN_IF_ERROR(RequireScalar(node.input(1), DType::kInt32, "the sample rate"));
  MfccParams params{};
  ASSIGN_OR_RETURN(params.filters, IntOption(node, "filterbank_channel_count", 1, 1 << 12));
  ASSIGN_OR_RETURN(const int32_t count,
                   IntOption(node, "dct_coefficient_count", 1, params.filters));
  RETURN_IF_ERROR(PlanFilters(node, params));
  ASSIGN_OR_RETURN(params.cosines, node.NewArray<double>(count * params.filters));
  for (const Index& at : Indices({count, params.filters})) {
    const double angle = std::numbers::pi / params.filters * at[0] * (at[1] + 0.5);
    params.cosines[at[0] * params.filters + at[1]] =
        std::sqrt(2.0 / params.filters) * std::cos(angle);
  }
  RETURN_IF_ERROR(node.SetParams(params));
  RETURN_IF_ERROR(node.RequestScratch((params.filters + 2) * sizeof(double)));
  return SetOutput(node, 0, DType::kFloat32, {input.dim(0), input.dim(1), count});
}

Status Eval(OpContext& node) {
  constexpr double kFloor = 1e-12;
  const auto& params = node.params<MfccParams>();
  const TensorView<const float> input = node.input(0).view<float>();
  const std::span sums(node.scratch<double>(), params.filters + 2);
  const std::span<double> levels = sums.subspan(1, params.filters);
  for (const Index& frame : Indices(input.shape().slice(0, 2))) {
    std::ranges::fill(sums, 0.0);
    const float* power = input.slice(frame).data() + params.first_bin;
    for (const auto [filter, falling] : params.shares) {
      const double magnitude = std::sqrt(static_cast<double>(*power++));
      sums[filter] += magnitude * falling;
      sums[filter + 1] += magnitude - magnitude * falling;
    }
    for (double& level : levels) level = std::log(std::max(level, kFloor));
    const double* cosine = params.cosines.data();
    for (float& coefficient : node.output(0).view<float>().slice(frame)) {
      double sum = 0;
      for (const double level : levels) sum += *cosine++ * level;
      coefficient = static_cast<float>(sum);
    }
  }
  return {};
}

}  // namespace

extern const Operator kMfcc = {.custom_name = "Mfcc",
                               .inputs = {2},
                               .types = {DType::kFloat32},
                               .value_inputs = {1},
                               .prepare = Prepare,
                               .eval = Eval};

}  // namespace darter::ops
