#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "cli/files/image.h"
#include "cli/files/sound.h"

namespace darter::cli {

// Bilinear, with pixel centres at half-integers. To antialias is to widen the filter when
// shrinking, so that every pixel counts.
std::vector<std::array<double, 3>> Resized(const Image& image, int32_t height, int32_t width,
                                           bool antialias);

// The first `count` samples at another rate, through a windowed sinc filter.
std::vector<double> Resampled(const Sound& sound, int64_t rate, int64_t count);

}  // namespace darter::cli
