#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "cli/files/image.h"
#include "cli/files/sound.h"

namespace darter::cli {

// Bilinear, with pixel centres at half-integers. To antialias is to widen the filter when
// shrinking, so that every pixel counts.
std::vector<std::array<double, 3>> Resized(const Image& image, int32_t height, int32_t width,
                                           bool antialias);

// A sound at another rate, through a windowed sinc filter. Silence lies beyond its ends.
class Resampler {
 public:
  // `sound` must outlive it. Only the first `count` new samples may be asked for.
  Resampler(const Sound& sound, int64_t rate, int64_t count);

  float At(int64_t position) const;

 private:
  struct Phase {
    int64_t first = 0;
    std::vector<float> weights{};
  };

  std::span<const float> samples_;
  // The filter's weights repeat after so many old samples, and so many new ones.
  int64_t old_period_;
  int64_t new_period_;
  std::vector<Phase> phases_;
};

}  // namespace darter::cli
