#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "base/check.h"
#include "cli/run/feed.h"
#include "cli/run/resample.h"

namespace darter::cli {
namespace {

// The only axis that is longer than 1, or else the last that may be.
Result<int> TimeAxisOf(const InputSpec& input) {
  const Tensor& tensor = input.tensor();
  const bool takes_samples =
      IsFloat(tensor.type) || tensor.type == DType::kInt16 || !tensor.quantization.empty();
  for (int axis = tensor.rank() - 1; takes_samples && IsNumeric(tensor.type) && axis >= 0; --axis) {
    const int32_t extent = tensor.dim(axis);
    if (extent == tensor.elements() && (extent > 1 || input.port.IsResizable(axis))) return axis;
  }
  return Invalid("it is audio, but {}, which is not one channel of samples", input.Takes());
}

Result<int64_t> RateFor(const Sound& sound, const InputSpec& input) {
  if (input.options.sample_rate > 0) return input.options.sample_rate;
  const int64_t rate = input.metadata.sample_rate;
  REQUIRE(rate > 0,
          "the model does not say which sample rate it takes, so give --sample-rate "
          "(the file's is {})",
          sound.rate);
  REQUIRE(
      rate == sound.rate,
      "it is sampled at {0} Hz and the model takes {1}, so give --sample-rate {1} to resample it",
      sound.rate, rate);
  return rate;
}

}  // namespace

Result<Feed> FeedSound(const Sound& sound, const InputSpec& input) {
  const Tensor& tensor = input.tensor();
  ASSIGN_OR_RETURN(const int axis, TimeAxisOf(input));
  ASSIGN_OR_RETURN(const int64_t rate, RateFor(sound, input));
  const int64_t length = std::max<int64_t>(std::ssize(sound.samples) * rate / sound.rate, 1);
  REQUIRE(length <= std::numeric_limits<int32_t>::max(), "{} samples are too many", length);

  Shape shape = tensor.shape;
  if (shape[axis] <= 1) shape[axis] = static_cast<int32_t>(length);
  const int64_t window = shape[axis];
  const int64_t hop = input.options.hop;
  const int64_t windows = hop > 0 && length > window ? (length - window) / hop + 1 : 1;
  const int64_t used = window + (windows - 1) * hop;

  const Resampler resampler(sound, rate, std::min(used, length));
  const double gain = tensor.type == DType::kInt16 && tensor.quantization.empty() ? 32768 : 1;
  const auto fill = [&](int64_t position, std::span<double> samples) {
    for (double& sample : samples) sample = position < length ? gain * resampler.At(position++) : 0;
  };
  Feed feed{FromRealValues(fill, tensor.type, {static_cast<int32_t>(used)}, tensor.quantization),
            windows, hop * (BitsOf(tensor.type) / 8)};
  feed.values.shape = shape;
  if (length < used) {
    feed.note = fmt::format("{} samples were padded with silence to {}", length, used);
  } else if (length > used && hop == 0) {
    feed.note = fmt::format("only the first {} of {} samples were used; see --hop", used, length);
  }
  return feed;
}

}  // namespace darter::cli
