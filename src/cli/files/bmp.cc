#include <array>
#include <bit>
#include <cstdlib>

#include "base/check.h"
#include "cli/files/image.h"
#include "toolkit/file.h"

namespace darter::cli {
namespace {

using Masks = std::array<uint32_t, 3>;

constexpr size_t kFileHeaderBytes = 14;
constexpr size_t kInfoHeaderBytes = 40;  // Later versions only add to it.
constexpr uint32_t kUncompressed = 0;
constexpr uint32_t kBitFields = 3;

Masks MasksOf(std::string_view bytes, uint32_t compression, uint32_t bits) {
  constexpr size_t kAt = kFileHeaderBytes + kInfoHeaderBytes;
  if (compression == kBitFields) {
    return {FieldAt(bytes, kAt, 4), FieldAt(bytes, kAt + 4, 4), FieldAt(bytes, kAt + 8, 4)};
  }
  return bits == 16 ? Masks{0x7C00, 0x3E0, 0x1F} : Masks{0xFF0000, 0xFF00, 0xFF};
}

uint8_t Channel(uint32_t pixel, uint32_t mask) {
  return mask == 0 ? 0 : (uint64_t{pixel & mask} * 255 + mask / 2) / mask;
}

}  // namespace

Result<Image> DecodeBmp(std::string_view bytes) {
  const size_t pixels_at = FieldAt(bytes, 10, 4);
  const size_t header_bytes = FieldAt(bytes, 14, 4);
  const int64_t width = FieldAt(bytes, 18, 4);
  // Negative when rows are stored from the top.
  const int64_t signed_height = static_cast<int32_t>(FieldAt(bytes, 22, 4));
  const uint32_t bits = FieldAt(bytes, 28, 2);
  const uint32_t compression = FieldAt(bytes, 30, 4);
  REQUIRE(bytes.size() >= kFileHeaderBytes + kInfoHeaderBytes, "the BMP image is cut off");
  if (header_bytes < kInfoHeaderBytes || bits > 32 || (bits != 24 && !std::has_single_bit(bits)) ||
      (compression != kUncompressed && compression != kBitFields)) {
    return Unsupported("the BMP image is compressed or of a rare kind; save it as PNG");
  }
  const int64_t height = std::abs(signed_height);
  const size_t row_bytes = (width * bits + 31) / 32 * 4;
  REQUIRE(pixels_at <= bytes.size() &&
              (height == 0 || row_bytes <= (bytes.size() - pixels_at) / height),
          "the BMP image is cut off");

  ASSIGN_OR_RETURN(Image image, Image::Black(width, height));
  const Masks masks = MasksOf(bytes, compression, bits);
  for (int64_t y = 0; y < height; ++y) {
    const size_t row = pixels_at + (signed_height < 0 ? y : height - 1 - y) * row_bytes;
    for (int64_t x = 0; x < width; ++x) {
      uint32_t pixel = FieldAt(bytes, row + x * bits / 8, (bits + 7) / 8);
      if (bits <= 8) {
        const size_t index = (pixel >> (8 - bits - x * bits % 8)) & ((1U << bits) - 1);
        pixel = FieldAt(bytes, kFileHeaderBytes + header_bytes + index * 4, 3);
      }
      for (int c = 0; c < 3; ++c) image.at(y, x)[c] = Channel(pixel, masks[c]);
    }
  }
  return image;
}

}  // namespace darter::cli
