#include "cli/run/feed.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/check.h"
#include "cli/files/npy.h"
#include "toolkit/file.h"

namespace darter::cli {
namespace {

Result<Image> DecodeImage(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xD8")) return DecodeJpeg(bytes);
  if (bytes.starts_with("\x89PNG")) return DecodePng(bytes);
  if (bytes.starts_with("BM")) return DecodeBmp(bytes);
  return Invalid(
      "it is not a JPEG, PNG, BMP, WAV, FLAC, Ogg or .npy file (name raw tensor bytes *.raw)");
}

Result<Feed> FeedBytes(std::string bytes, bool raw, const InputSpec& input) {
  if (input.tensor().type == DType::kString && (raw || !bytes.starts_with(kNpyMagic))) {
    return raw ? FeedString(bytes, input) : FeedText(bytes, input);
  }
  REQUIRE(!bytes.empty(), "the file is empty");
  if (raw) {
    ASSIGN_OR_RETURN(Array array,
                     FromRawBytes(std::move(bytes), input.tensor().type, input.tensor().shape));
    return Feed{std::move(array)};
  }
  if (bytes.starts_with(kNpyMagic)) {
    ASSIGN_OR_RETURN(Array array, DecodeNpy(std::move(bytes)));
    return FeedArray(std::move(array), input);
  }
  if (IsSound(bytes)) {
    ASSIGN_OR_RETURN(const Sound sound, DecodeSound(std::exchange(bytes, {})));
    return FeedSound(sound, input);
  }
  ASSIGN_OR_RETURN(Image image, DecodeImage(bytes));
  return FeedImage(std::move(image), input);
}

}  // namespace

Tensor Feed::Window(int64_t number) const {
  Tensor window = values.tensor();
  if (hop_bytes > 0) {
    window.data = window.raw().data() + number * hop_bytes;
    window.bytes = window.elements() * (BitsOf(window.type) / 8);
  }
  return window;
}

int64_t CountWindows(std::span<const Feed> feeds) {
  std::optional<int64_t> fewest;
  for (const Feed& feed : feeds) {
    if (feed.hop_bytes > 0) fewest = std::min(fewest.value_or(feed.windows), feed.windows);
  }
  return fewest.value_or(1);
}

std::string InputSpec::Takes() const {
  return fmt::format("input '{}' takes {}", port.name, Describe(tensor().type, port.OpenShape()));
}

Result<Feed> FeedFile(const std::string& path, const InputSpec& input) {
  ASSIGN_OR_RETURN(std::string bytes, ReadFile(path));
  const std::string extension = ExtensionOf(path);
  return About(path,
               FeedBytes(std::move(bytes), extension == ".raw" || extension == ".bin", input));
}

}  // namespace darter::cli
