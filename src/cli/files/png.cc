#include <png.h>

#include <csetjmp>
#include <string>
#include <utility>

#include "base/check.h"
#include "cli/files/image.h"
#include "toolkit/file.h"

namespace darter::cli {
namespace {

// libpng's simplified reader would correct gamma, which the tools that train models do not. The
// full one leaves by longjmp, so all that has a destructor is a member.
class PngDecoder {
 public:
  explicit PngDecoder(std::string_view bytes) : unread_(bytes) {}
  PngDecoder(const PngDecoder&) = delete;
  ~PngDecoder() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Result<Image> Decode() {
    if (info_ == nullptr) return Fail(StatusCode::kOutOfMemory, "out of memory");
    if (setjmp(png_jmpbuf(png_)) != 0) return Invalid("the PNG image is damaged ({})", message_);
    png_set_read_fn(png_, this, Read);
    png_read_info(png_, info_);
    RETURN_IF_ERROR(Allocate());
    png_set_expand(png_);
    png_set_scale_16(png_);
    png_set_strip_alpha(png_);
    png_set_gray_to_rgb(png_);
    for (int passes = png_set_interlace_handling(png_); passes > 0; --passes) {
      for (int32_t y = 0; y < image_.height; ++y) {
        png_read_row(png_, image_.at(y, 0).data(), nullptr);
      }
    }
    png_read_end(png_, info_);
    png_uint_32 exif_size = 0;
    png_bytep exif = nullptr;
    png_get_eXIf_1(png_, info_, &exif_size, &exif);
    return Upright(std::move(image_), {reinterpret_cast<const char*>(exif), exif_size});
  }

 private:
  static void Read(png_structp png, png_bytep to, size_t size) {
    std::string_view& unread = static_cast<PngDecoder*>(png_get_io_ptr(png))->unread_;
    if (unread.size() < size) png_error(png, "it is cut off");
    unread.remove_prefix(unread.copy(reinterpret_cast<char*>(to), size));
  }

  static void Leave(png_structp png, png_const_charp message) {
    static_cast<PngDecoder*>(png_get_error_ptr(png))->message_ = message;
    png_longjmp(png, 1);
  }

  Status Allocate() {
    ASSIGN_OR_RETURN(
        image_, Image::Black(png_get_image_width(png_, info_), png_get_image_height(png_, info_)));
    return {};
  }

  std::string_view unread_;
  std::string message_;
  Image image_;
  png_structp png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, Leave,
                                            [](png_structp /*png*/, const char* /*warning*/) {});
  png_infop info_ = png_create_info_struct(png_);
};

Status Write(const std::string& path, int32_t width, int32_t height, const void* pixels,
             std::span<const Colour> palette) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.width = width;
  png.height = height;
  png.format = palette.empty() ? PNG_FORMAT_RGB : PNG_FORMAT_RGB_COLORMAP;
  png.flags = PNG_IMAGE_FLAG_FAST;
  png.colormap_entries = palette.size();
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, pixels, 0, palette.data()) == 0) {
    return Fail(StatusCode::kIo, "cannot write {}: {}", path, &png.message[0]);
  }
  return WriteFile(path, {bytes.data(), size});
}

}  // namespace

Result<Image> DecodePng(std::string_view bytes) { return PngDecoder(bytes).Decode(); }

Status WritePng(const std::string& path, const Image& image) {
  return Write(path, image.width, image.height, image.pixels.data(), {});
}

Status WriteIndexedPng(const std::string& path, int32_t width, int32_t height,
                       std::span<const uint8_t> indices, std::span<const Colour> palette) {
  return Write(path, width, height, indices.data(), palette);
}

}  // namespace darter::cli
