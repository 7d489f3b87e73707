#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "darter/status.h"
#include "darter/tensor.h"

namespace darter::cli {

// A class for each pixel.
struct Mask {
  int32_t height = 0;
  int32_t width = 0;
  int32_t channels = 1;  // Of the tensor that it came from.
  std::vector<uint8_t> classes{};

  // From a map of class indices, of scores for up to 256 classes, or of the probability of class 1.
  static std::optional<Mask> From(const Tensor& tensor, bool channels_first);
};

// A PNG of the given size, whose palette indices are the classes.
Status WriteMask(const std::string& path, const Mask& mask, int32_t height, int32_t width);

}  // namespace darter::cli
