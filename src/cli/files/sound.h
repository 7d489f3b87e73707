#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "darter/status.h"

namespace darter::cli {

inline constexpr int kMaxSampleRate = 1'000'000;

// One channel, from -1 to 1.
struct Sound {
  int64_t rate = 0;
  std::vector<float> samples{};
};

// Whether it starts as a WAV, FLAC or Ogg file does.
bool IsSound(std::string_view bytes);
// Averages the channels.
Result<Sound> DecodeSound(std::string_view bytes);

}  // namespace darter::cli
