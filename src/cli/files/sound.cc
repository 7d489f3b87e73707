#include "cli/files/sound.h"

#include <sndfile.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <numeric>

#include "base/check.h"

namespace darter::cli {
namespace {

struct Cursor {
  std::string_view bytes;
  sf_count_t at = 0;

  static Cursor& Of(void* cursor) { return *static_cast<Cursor*>(cursor); }
  sf_count_t size() const { return std::ssize(bytes); }
};

constexpr SF_VIRTUAL_IO kReadFromCursor = {
    .get_filelen = [](void* cursor) { return Cursor::Of(cursor).size(); },
    .seek =
        [](sf_count_t offset, int whence, void* data) {
          Cursor& cursor = Cursor::Of(data);
          const sf_count_t from = whence == SEEK_CUR   ? cursor.at
                                  : whence == SEEK_END ? cursor.size()
                                                       : 0;
          return cursor.at = from + std::clamp(offset, -from, cursor.size() - from);
        },
    .read =
        [](void* to, sf_count_t count, void* data) {
          Cursor& cursor = Cursor::Of(data);
          const sf_count_t copied = cursor.bytes.copy(static_cast<char*>(to), count, cursor.at);
          cursor.at += copied;
          return copied;
        },
    .write = nullptr,
    .tell = [](void* cursor) { return Cursor::Of(cursor).at; }};

// The bytes of samples that a WAV file's header promises, or zero. libsndfile takes what there is.
sf_count_t PromisedBytes(SNDFILE* file) {
  // A program that writes to a pipe cannot know the size, and puts a huge one.
  constexpr unsigned kUnknownSize = 0x7FFF0000;
  SF_CHUNK_INFO data = {.id = "data", .id_size = 4, .datalen = 0, .data = nullptr};
  const SF_CHUNK_ITERATOR* const chunk = sf_get_chunk_iterator(file, &data);
  if (chunk == nullptr || sf_get_chunk_size(chunk, &data) != SF_ERR_NO_ERROR) return 0;
  return data.datalen < kUnknownSize ? data.datalen : 0;
}

}  // namespace

bool IsSound(std::string_view bytes) {
  return bytes.starts_with("fLaC") || bytes.starts_with("OggS") ||
         (bytes.size() >= 12 && bytes.substr(8, 4) == "WAVE");
}

Result<Sound> DecodeSound(std::string_view bytes) {
  Cursor cursor{bytes};
  SF_VIRTUAL_IO io = kReadFromCursor;
  SF_INFO info{};
  const std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file(
      sf_open_virtual(&io, SFM_READ, &info, &cursor), sf_close);
  REQUIRE(file, "the audio cannot be read ({})", sf_strerror(nullptr));
  const sf_count_t start = cursor.at;  // Of the samples.
  REQUIRE(PromisedBytes(file.get()) <= cursor.size() - start, "the audio is cut off");
  REQUIRE(info.samplerate >= 100 && info.samplerate <= kMaxSampleRate,
          "the audio claims a sample rate of {} Hz", info.samplerate);

  constexpr sf_count_t kBlockFrames = 1024;
  Sound sound{info.samplerate};
  sound.samples.reserve(std::clamp<sf_count_t>(info.frames, 0, cursor.size()));
  std::vector<double> block(kBlockFrames * info.channels);
  while (const sf_count_t frames = sf_readf_double(file.get(), block.data(), kBlockFrames)) {
    for (sf_count_t i = 0; i < frames; ++i) {
      const double* const frame = &block[i * info.channels];
      const double sum = std::accumulate(frame, frame + info.channels, 0.0);
      sound.samples.push_back(static_cast<float>(sum / info.channels));
    }
  }
  REQUIRE(!sound.samples.empty(), "the audio has no samples");
  REQUIRE(std::ssize(sound.samples) >= info.frames || info.frames == SF_COUNT_MAX,
          "the audio is cut off");
  return sound;
}

}  // namespace darter::cli
