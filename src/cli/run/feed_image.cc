#include <algorithm>
#include <cmath>
#include <utility>

#include "base/check.h"
#include "cli/run/feed.h"
#include "cli/run/resample.h"

namespace darter::cli {
namespace {

struct Layout {
  int height_axis = 0;  // The width is the next.
  int channels = 1;
  bool channels_first = false;
};

Result<Layout> LayoutOf(const InputSpec& input) {
  const Shape& shape = input.tensor().shape;
  const int rank = shape.rank();
  const auto is_channels = [&](int axis) { return shape[axis] == 1 || shape[axis] == 3; };
  const bool one_image = rank == 3 || (rank == 4 && shape[0] == 1);
  if (one_image && shape.elements() > 0 && IsNumeric(input.tensor().type)) {
    if (is_channels(rank - 1)) return Layout{rank - 3, shape[rank - 1], false};
    if (is_channels(rank - 3)) return Layout{rank - 2, shape[rank - 3], true};
  }
  return Invalid("it is an image, but {}, which is not one grey or colour image", input.Takes());
}

Normalization ForRange(double black, double white) {
  const double step = (white - black) / 255;
  return {{-black / step}, {1 / step}};
}

// The one under which the 256 values that an 8-bit tensor stores are the pixels themselves.
std::optional<Normalization> StoredAsPixels(const Tensor& tensor) {
  const Quantization& quantization = tensor.quantization;
  if (tensor.type == DType::kUInt8 && quantization.empty()) return ForRange(0, 255);
  if (BitsOf(tensor.type) != 8 || quantization.scales.size() != 1) return std::nullopt;
  const double black = quantization.zero_point() + (tensor.type == DType::kInt8 ? 128.0 : 0.0);
  return Normalization{{black}, {1.0 / quantization.scale()}};
}

// Whether `other` differs from `stored` by no more than the rounding of a scale and zero point.
bool Resembles(const Normalization& stored, const Normalization& other) {
  const auto near = [](const std::vector<double>& figures, double figure, double margin) {
    return !figures.empty() &&
           std::ranges::all_of(figures, [&](double f) { return std::abs(f - figure) <= margin; });
  };
  return near(other.mean, stored.mean[0], 1) && near(other.std, stored.std[0], stored.std[0] / 128);
}

Result<Normalization> NormalizationFor(const InputSpec& input) {
  const InputOptions& options = input.options;
  if (const std::vector<double>& range = options.pixel_range; !range.empty()) {
    REQUIRE(range.size() == 2 && range[0] != range[1], "--pixel-range takes two different numbers");
    return ForRange(range[0], range[1]);
  }
  if (!options.mean.empty() || !options.std.empty()) {
    return Normalization{options.mean.empty() ? std::vector{0.0} : options.mean,
                         options.std.empty() ? std::vector{1.0} : options.std};
  }

  const std::optional<Normalization> stored = StoredAsPixels(input.tensor());
  if (const Normalization& stated = input.metadata.normalization; !stated.mean.empty()) {
    return stored && Resembles(*stored, stated) ? *stored : stated;
  }
  for (const Normalization& common :
       {ForRange(0, 1), ForRange(-1, 1), ForRange(0, 255), ForRange(-128, 127)}) {
    if (stored && Resembles(*stored, common)) return *stored;
  }
  return Invalid(
      "the model does not say how input '{}' scales pixels, so give --pixel-range "
      "(often 0,1 or -1,1 or 0,255) or --mean and --std",
      input.port.name);
}

Status Check(const Normalization& normalization, size_t channels) {
  for (const std::vector<double>* figures : {&normalization.mean, &normalization.std}) {
    REQUIRE(figures->size() == 1 || figures->size() == channels,
            "the normalization has {} figures, but the input has {} channels", figures->size(),
            channels);
    REQUIRE(std::ranges::all_of(*figures, [](double figure) { return std::isfinite(figure); }),
            "the normalization has a figure that is not a finite number");
  }
  REQUIRE(std::ranges::count(normalization.std, 0) == 0, "the normalization divides by zero");
  return {};
}

// The weights of red, green and blue in a channel of the input.
std::array<double, 3> Mixture(int channel, const Layout& layout, bool bgr) {
  if (layout.channels == 1) return {0.299, 0.587, 0.114};
  std::array<double, 3> weights{};
  weights[bgr ? 2 - channel : channel] = 1;
  return weights;
}

}  // namespace

Result<Feed> FeedImage(Image image, const InputSpec& input) {
  ASSIGN_OR_RETURN(const Layout layout, LayoutOf(input));
  ASSIGN_OR_RETURN(const Normalization normalization, NormalizationFor(input));
  RETURN_IF_ERROR(Check(normalization, layout.channels));

  // Converters store 1 for an extent that is left open.
  Shape shape = input.tensor().shape;
  int32_t& height = shape[layout.height_axis];
  int32_t& width = shape[layout.height_axis + 1];
  if (height == 1 && input.port.IsResizable(layout.height_axis)) height = image.height;
  if (width == 1 && input.port.IsResizable(layout.height_axis + 1)) width = image.width;

  const auto pixels = Resized(image, height, width, input.options.antialias);
  std::vector<double> values(pixels.size() * layout.channels);
  for (int c = 0; c < layout.channels; ++c) {
    const auto [red, green, blue] = Mixture(c, layout, input.options.bgr);
    const double mean = normalization.mean[c % normalization.mean.size()];
    const double std = normalization.std[c % normalization.std.size()];
    for (size_t i = 0; i < pixels.size(); ++i) {
      const double level = red * pixels[i][0] + green * pixels[i][1] + blue * pixels[i][2];
      values[layout.channels_first ? c * pixels.size() + i : i * layout.channels + c] =
          (level - mean) / std;
    }
  }
  return Feed{
      .values = FromRealValues(values, input.tensor().type, shape, input.tensor().quantization),
      .picture = Picture{std::move(image), height, width, layout.channels_first}};
}

}  // namespace darter::cli
