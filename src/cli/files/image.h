#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "darter/status.h"

namespace darter::cli {

using Colour = std::array<uint8_t, 3>;  // Red, green, blue.

// Rows of pixels, from the top.
struct Image {
  int32_t width = 0;
  int32_t height = 0;
  std::vector<Colour> pixels{};

  // Refuses a size that no camera makes, since a few bytes of header can claim any.
  static Result<Image> Black(int64_t width, int64_t height);

  Colour& at(int64_t y, int64_t x) { return pixels[y * width + x]; }
  const Colour& at(int64_t y, int64_t x) const { return pixels[y * width + x]; }
};

// Each gives the image upright, with 8 bits per channel and without its alpha channel.
Result<Image> DecodeJpeg(std::string_view bytes);
Result<Image> DecodePng(std::string_view bytes);
Result<Image> DecodeBmp(std::string_view bytes);

// Applies the orientation in an Exif block, which starts with its TIFF header.
Image Upright(Image image, std::string_view exif);

Status WritePng(const std::string& path, const Image& image);
Status WriteIndexedPng(const std::string& path, int32_t width, int32_t height,
                       std::span<const uint8_t> indices, std::span<const Colour> palette);

}  // namespace darter::cli
