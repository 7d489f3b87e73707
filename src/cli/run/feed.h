#pragma once

// Turns the contents of a file into what an input of the model takes.

#include <cstdint>
#include <optional>
#include <string>

#include "cli/commands.h"
#include "cli/files/image.h"
#include "cli/files/sound.h"
#include "cli/metadata.h"
#include "cli/session.h"
#include "toolkit/array.h"

namespace darter::cli {

// An image as it was read, and as the model saw it.
struct Picture {
  Image original;
  int32_t height = 0;
  int32_t width = 0;
  bool channels_first = false;
};

struct Feed {
  // With several windows, the shape is that of one and the bytes are those of all.
  Array values{};
  int64_t windows = 1;
  int64_t hop_bytes = 0;
  std::optional<Picture> picture{};
  std::string note{};  // What the user should know was done to the file.

  Tensor Window(int64_t number) const;
};

// As many as the shortest sound has, or one if no feed has windows.
int64_t CountWindows(std::span<const Feed> feeds);

struct InputSpec {
  const Port& port;
  const PortMetadata& metadata;
  const InputOptions& options;

  const Tensor& tensor() const { return port.declared->tensor; }
  // "input 'x' takes uint8 [1, 8]"
  std::string Takes() const;
};

Result<Feed> FeedImage(Image image, const InputSpec& input);
Result<Feed> FeedSound(const Sound& sound, const InputSpec& input);
// For an input of strings: all the bytes as one, or the lines of a text.
Result<Feed> FeedString(std::string_view bytes, const InputSpec& input);
Result<Feed> FeedText(std::string_view text, const InputSpec& input);
Result<Feed> FeedArray(Array array, const InputSpec& input);

// Goes by the file's contents, but for .raw and .bin files, which are the tensor's bytes.
Result<Feed> FeedFile(const std::string& path, const InputSpec& input);

}  // namespace darter::cli
