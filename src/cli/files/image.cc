#include "cli/files/image.h"

#include <utility>

#include "base/check.h"
#include "toolkit/file.h"

namespace darter::cli {
namespace {

// From 1, which is upright, to 8.
uint32_t OrientationIn(std::string_view exif) {
  constexpr uint32_t kOrientationTag = 0x112;
  constexpr size_t kEntryBytes = 12;
  const std::endian order = exif.starts_with("MM") ? std::endian::big : std::endian::little;
  const size_t directory = FieldAt(exif, 4, 4, order);
  for (size_t i = 0, count = FieldAt(exif, directory, 2, order); i < count; ++i) {
    const size_t entry = directory + 2 + i * kEntryBytes;
    if (FieldAt(exif, entry, 2, order) == kOrientationTag)
      return FieldAt(exif, entry + 8, 2, order);
  }
  return 1;
}

}  // namespace

Result<Image> Image::Black(int64_t width, int64_t height) {
  constexpr int64_t kMaxPixels = int64_t{1} << 28;
  REQUIRE(width > 0 && height > 0 && width <= kMaxPixels / height,
          "the image is {} by {}, but must have from 1 to {} pixels", width, height, kMaxPixels);
  return Image{static_cast<int32_t>(width), static_cast<int32_t>(height),
               std::vector<Colour>(width * height)};
}

Image Upright(Image image, std::string_view exif) {
  const uint32_t orientation = OrientationIn(exif);
  if (orientation < 2 || orientation > 8) return image;
  const bool transposed = orientation >= 5;
  const bool mirror_x = orientation % 4 >= 2;
  const bool mirror_y = (orientation - 1) % 4 >= 2;
  Image upright = image;
  if (transposed) std::swap(upright.width, upright.height);
  for (int32_t y = 0; y < upright.height; ++y) {
    for (int32_t x = 0; x < upright.width; ++x) {
      upright.at(mirror_y ? upright.height - 1 - y : y, mirror_x ? upright.width - 1 - x : x) =
          transposed ? image.at(x, y) : image.at(y, x);
    }
  }
  return upright;
}

}  // namespace darter::cli
