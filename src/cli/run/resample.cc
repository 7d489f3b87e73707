#include "cli/run/resample.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace darter::cli {
namespace {

// The weights, which sum to 1, of consecutive old samples in a new one.
struct Taps {
  int64_t first = 0;
  std::vector<double> weights{};
};

// `filter` is a function of the distance from `centre` as a share of `radius`.
Taps TapsAround(double centre, double radius, int64_t size, double (*filter)(double)) {
  Taps taps{std::max<int64_t>(std::ceil(centre - radius), 0)};
  const int64_t last = std::min<int64_t>(std::floor(centre + radius), size - 1);
  double sum = 0;
  for (int64_t i = taps.first; i <= last; ++i) {
    sum += taps.weights.emplace_back(filter(std::abs(i - centre) / radius));
  }
  for (double& weight : taps.weights) weight /= sum;
  return taps;
}

Taps BilinearTaps(int32_t position, int32_t from, int32_t to, bool antialias) {
  const double step = static_cast<double>(from) / to;
  return TapsAround((position + 0.5) * step - 0.5, antialias ? std::max(step, 1.0) : 1.0, from,
                    [](double distance) { return 1 - distance; });
}

constexpr int kSincLobes = 16;

double Lanczos(double distance) {
  const double angle = std::numbers::pi * distance;
  if (angle == 0) return 1;
  return std::sin(angle * kSincLobes) * std::sin(angle) / (angle * angle * kSincLobes);
}

}  // namespace

std::vector<std::array<double, 3>> Resized(const Image& image, int32_t height, int32_t width,
                                           bool antialias) {
  std::vector<Taps> columns(width);
  for (int32_t x = 0; x < width; ++x) columns[x] = BilinearTaps(x, image.width, width, antialias);
  const auto add = [](std::array<double, 3>& sum, double weight, const auto& pixel) {
    for (int c = 0; c < 3; ++c) sum[c] += weight * pixel[c];
  };

  std::vector<std::array<double, 3>> pixels(static_cast<size_t>(height) * width);
  for (int32_t y = 0; y < height; ++y) {
    std::vector<std::array<double, 3>> row(image.width);
    const Taps rows = BilinearTaps(y, image.height, height, antialias);
    for (size_t i = 0; i < rows.weights.size(); ++i) {
      for (int32_t x = 0; x < image.width; ++x) {
        add(row[x], rows.weights[i], image.at(rows.first + i, x));
      }
    }
    for (int32_t x = 0; x < width; ++x) {
      for (size_t i = 0; i < columns[x].weights.size(); ++i) {
        add(pixels[int64_t{y} * width + x], columns[x].weights[i], row[columns[x].first + i]);
      }
    }
  }
  return pixels;
}

std::vector<double> Resampled(const Sound& sound, int64_t rate, int64_t count) {
  if (rate == sound.rate) return {sound.samples.begin(), sound.samples.begin() + count};
  const double step = static_cast<double>(sound.rate) / rate;
  const int64_t size = std::ssize(sound.samples);
  std::vector<double> samples(count);
  for (int64_t i = 0; i < count; ++i) {
    const double centre = std::min<double>(i * step, size - 1);
    const Taps taps = TapsAround(centre, kSincLobes * std::max(step, 1.0), size, Lanczos);
    for (size_t k = 0; k < taps.weights.size(); ++k) {
      samples[i] += taps.weights[k] * sound.samples[taps.first + k];
    }
  }
  return samples;
}

}  // namespace darter::cli
