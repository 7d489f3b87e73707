#include "cli/run/resample.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace darter::cli {
namespace {

// The weights, which sum to 1, of consecutive old samples in a new one.
struct Taps {
  int64_t first = 0;
  std::vector<double> weights{};
};

// Of the samples from `first` to `last`. `filter` is a function of the distance from `centre` as a
// share of `radius`.
Taps TapsAround(double centre, double radius, int64_t first, int64_t last,
                double (*filter)(double)) {
  Taps taps{std::max<int64_t>(std::ceil(centre - radius), first)};
  last = std::min<int64_t>(std::floor(centre + radius), last);
  double sum = 0;
  for (int64_t i = taps.first; i <= last; ++i) {
    sum += taps.weights.emplace_back(filter(std::abs(i - centre) / radius));
  }
  for (double& weight : taps.weights) weight /= sum;
  return taps;
}

Taps BilinearTaps(int32_t position, int32_t from, int32_t to, bool antialias) {
  const double step = static_cast<double>(from) / to;
  return TapsAround((position + 0.5) * step - 0.5, antialias ? std::max(step, 1.0) : 1.0, 0,
                    from - 1, [](double distance) { return 1 - distance; });
}

constexpr int kSincLobes = 16;

double Lanczos(double distance) {
  const double angle = std::numbers::pi * distance;
  if (angle == 0) return 1;
  return std::sin(angle * kSincLobes) * std::sin(angle) / (angle * angle * kSincLobes);
}

// Several sums side by side, which the compiler may keep in vectors.
float Dot(std::span<const float> a, const float* b) {
  std::array<float, 8> sums{};
  size_t i = 0;
  for (; i + sums.size() <= a.size(); i += sums.size()) {
    for (size_t k = 0; k < sums.size(); ++k) sums[k] += a[i + k] * b[i + k];
  }
  return std::inner_product(a.begin() + i, a.end(), b + i, std::reduce(sums.begin(), sums.end()));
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

Resampler::Resampler(const Sound& sound, int64_t rate, int64_t count)
    : samples_(sound.samples),
      old_period_(sound.rate / std::gcd(sound.rate, rate)),
      new_period_(rate / std::gcd(sound.rate, rate)) {
  const double step = static_cast<double>(sound.rate) / rate;
  for (int64_t i = 0; i < std::min(new_period_, count); ++i) {
    const Taps taps =
        TapsAround(i * step, kSincLobes * std::max(step, 1.0), INT64_MIN, INT64_MAX, Lanczos);
    phases_.push_back({taps.first, {taps.weights.begin(), taps.weights.end()}});
  }
}

float Resampler::At(int64_t position) const {
  if (old_period_ == new_period_) return samples_[position];
  const Phase& phase = phases_[position % new_period_];
  const int64_t start = position / new_period_ * old_period_ + phase.first;
  const int64_t first = std::max<int64_t>(start, 0);
  const int64_t end = std::min(start + std::ssize(phase.weights), std::ssize(samples_));
  return Dot(samples_.subspan(first, end - first), &phase.weights[first - start]);
}

}  // namespace darter::cli
