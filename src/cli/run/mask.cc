#include "cli/run/mask.h"

#include <array>

#include "cli/files/image.h"
#include "cli/run/drawing.h"
#include "toolkit/array.h"

namespace darter::cli {

constexpr int kMaxClasses = 256;

std::optional<Mask> Mask::From(const Tensor& tensor, bool channels_first) {
  const int rank = tensor.rank();
  if (rank < 3 || rank > 4 || tensor.dim(0) != 1 || tensor.elements() == 0 ||
      !IsNumeric(tensor.type)) {
    return std::nullopt;
  }
  const int height_axis = channels_first ? rank - 2 : 1;
  Mask mask{tensor.dim(height_axis), tensor.dim(height_axis + 1),
            rank == 4 ? tensor.dim(channels_first ? 1 : 3) : 1};
  if (mask.channels > kMaxClasses) return std::nullopt;

  const std::vector<double> values = RealValues(tensor);
  const bool indices = mask.channels == 1 && !IsFloat(tensor.type) && tensor.quantization.empty();
  const size_t pixels = values.size() / mask.channels;
  mask.classes.resize(pixels);
  for (size_t i = 0; i < pixels; ++i) {
    const auto score = [&](int c) {
      return values[channels_first ? c * pixels + i : i * mask.channels + c];
    };
    uint8_t& best = mask.classes[i];
    if (indices) {
      if (values[i] < 0 || values[i] >= kMaxClasses) return std::nullopt;
      best = static_cast<uint8_t>(values[i]);
    } else if (mask.channels == 1) {
      best = values[i] > 0.5 ? 1 : 0;
    }
    for (int c = 1; c < mask.channels; ++c) {
      if (score(c) > score(best)) best = c;
    }
  }
  return mask;
}

Status WriteMask(const std::string& path, const Mask& mask, int32_t height, int32_t width) {
  std::vector<uint8_t> pixels;
  pixels.reserve(static_cast<size_t>(height) * width);
  const auto nearest = [](int64_t at, int64_t to, int64_t from) {
    return (2 * at + 1) * from / (2 * to);
  };
  for (int32_t y = 0; y < height; ++y) {
    const int64_t row = nearest(y, height, mask.height) * mask.width;
    for (int32_t x = 0; x < width; ++x) {
      pixels.push_back(mask.classes[row + nearest(x, width, mask.width)]);
    }
  }
  std::array<Colour, kMaxClasses> palette{};
  for (int i = 1; i < kMaxClasses; ++i) palette[i] = ColourOfClass(i);
  return WriteIndexedPng(path, width, height, pixels, palette);
}

}  // namespace darter::cli
