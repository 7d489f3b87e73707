#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "darter/status.h"

namespace darter::cli {

// One channel, from -1 to 1.
struct Sound {
  int64_t rate = 0;
  std::vector<double> samples{};
};

// Reads integer and float PCM, and averages the channels.
Result<Sound> DecodeWav(std::string_view bytes);

}  // namespace darter::cli
