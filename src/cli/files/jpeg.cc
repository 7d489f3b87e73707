#include <array>
#include <csetjmp>
#include <cstdio>
#include <utility>
#include <vector>

// These need <cstdio> first.
#include <jerror.h>
#include <jpeglib.h>

#include "base/check.h"
#include "cli/files/image.h"

namespace darter::cli {
namespace {

// libjpeg leaves by longjmp, so all that has a destructor is a member, and is made in between
// calls.
class JpegDecoder {
 public:
  JpegDecoder() {
    jpeg_.err = jpeg_std_error(&errors_);
    errors_.error_exit = Leave;
    // libjpeg would paint the missing part of a cut-off file grey.
    errors_.emit_message = [](j_common_ptr jpeg, int /*level*/) {
      const int code = jpeg->err->msg_code;
      if (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER) Leave(jpeg);
    };
    jpeg_.client_data = this;
  }
  JpegDecoder(const JpegDecoder&) = delete;
  ~JpegDecoder() { jpeg_destroy_decompress(&jpeg_); }

  Result<Image> Decode(std::string_view bytes) {
    if (setjmp(exit_) != 0) return Invalid("the JPEG image is damaged ({})", message_.data());
    jpeg_create_decompress(&jpeg_);
    jpeg_mem_src(&jpeg_, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    jpeg_save_markers(&jpeg_, JPEG_APP0 + 1, 0xFFFF);
    jpeg_read_header(&jpeg_, TRUE);
    RETURN_IF_ERROR(Allocate());
    const bool inks = jpeg_.num_components == 4;
    jpeg_.out_color_space = inks ? JCS_CMYK : JCS_EXT_RGBX;
    jpeg_start_decompress(&jpeg_);
    for (int32_t y = 0; y < image_.height; ++y) {
      JSAMPROW row = row_.data()->data();
      jpeg_read_scanlines(&jpeg_, &row, 1);
      for (int32_t x = 0; x < image_.width; ++x) {
        // Inks are stored inverted, so each is a colour and the fourth dims them.
        const int white = inks ? row_[x][3] : 255;
        for (int c = 0; c < 3; ++c) image_.at(y, x)[c] = (row_[x][c] * white + 127) / 255;
      }
    }
    return Upright(std::move(image_), Exif());
  }

 private:
  [[noreturn]] static void Leave(j_common_ptr jpeg) {
    auto& self = *static_cast<JpegDecoder*>(jpeg->client_data);
    jpeg->err->format_message(jpeg, self.message_.data());
    std::longjmp(self.exit_, 1);
  }

  Status Allocate() {
    ASSIGN_OR_RETURN(image_, Image::Black(jpeg_.image_width, jpeg_.image_height));
    row_.resize(image_.width);
    return {};
  }

  std::string_view Exif() const {
    constexpr std::string_view kPrefix("Exif\0\0", 6);
    for (const auto* marker = jpeg_.marker_list; marker != nullptr; marker = marker->next) {
      const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
      if (data.starts_with(kPrefix)) return data.substr(kPrefix.size());
    }
    return {};
  }

  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf exit_{};
  std::array<char, JMSG_LENGTH_MAX> message_{};
  std::vector<std::array<JSAMPLE, 4>> row_;
  Image image_;
};

}  // namespace

Result<Image> DecodeJpeg(std::string_view bytes) { return JpegDecoder().Decode(bytes); }

}  // namespace darter::cli
