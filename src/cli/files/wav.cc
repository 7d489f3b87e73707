#include "cli/files/wav.h"

#include <bit>

#include "base/check.h"
#include "toolkit/file.h"

namespace darter::cli {
namespace {

constexpr uint32_t kInteger = 1;
constexpr uint32_t kFloat = 3;
constexpr uint32_t kExtensible = 0xFFFE;

Result<std::string_view> Chunk(std::string_view bytes, std::string_view name) {
  // A program that writes to a pipe cannot know the size, and puts a huge one.
  constexpr size_t kUnknownSize = 0x7FFF0000;
  for (size_t at = 12; at + 8 <= bytes.size();) {
    const size_t size = FieldAt(bytes, at + 4, 4);
    if (bytes.substr(at, 4) == name) {
      REQUIRE(size <= bytes.size() - at - 8 || size >= kUnknownSize, "the WAV file is cut off");
      return bytes.substr(at + 8, size);
    }
    at += 8 + size + size % 2;
  }
  return Invalid("the WAV file has no '{}' chunk", name);
}

double SampleAt(std::string_view data, size_t at, size_t size, bool is_float) {
  if (size == 8) {
    return std::bit_cast<double>(uint64_t{FieldAt(data, at + 4, 4)} << 32 | FieldAt(data, at, 4));
  }
  const uint32_t bits = FieldAt(data, at, size);
  if (is_float) return std::bit_cast<float>(bits);
  if (size == 1) return bits / 128.0 - 1;
  return static_cast<int32_t>(bits << (32 - 8 * size)) / 0x1p31;
}

}  // namespace

Result<Sound> DecodeWav(std::string_view bytes) {
  ASSIGN_OR_RETURN(const std::string_view format, Chunk(bytes, "fmt "));
  ASSIGN_OR_RETURN(const std::string_view data, Chunk(bytes, "data"));
  const uint32_t encoding = FieldAt(format, FieldAt(format, 0, 2) == kExtensible ? 24 : 0, 2);
  const size_t channels = FieldAt(format, 2, 2);
  const int64_t rate = FieldAt(format, 4, 4);
  const size_t size = (FieldAt(format, 14, 2) + 7) / 8;
  if (!(encoding == kInteger && size >= 1 && size <= 4) &&
      !(encoding == kFloat && (size == 4 || size == 8))) {
    return Unsupported("the WAV file is compressed (format {}); save it as PCM", encoding);
  }
  REQUIRE(channels > 0 && data.size() >= channels * size, "the WAV file has no samples");
  REQUIRE(rate >= 100, "the WAV file claims a sample rate of {} Hz", rate);

  Sound sound{rate, std::vector<double>(data.size() / (channels * size))};
  size_t at = 0;
  for (double& sample : sound.samples) {
    for (size_t c = 0; c < channels; ++c, at += size) {
      sample += SampleAt(data, at, size, encoding == kFloat);
    }
    sample /= static_cast<double>(channels);
  }
  return sound;
}

}  // namespace darter::cli
