#include "stage/fence.h"

#include <algorithm>

namespace darter {
namespace {

constexpr std::byte kCanary{0xCD};

}  // namespace

void Fence::Mark(std::byte* part, size_t bytes, size_t slack) {
  Unpoison(part, bytes + slack);
  std::ranges::fill(slacks_.emplace_back(part + bytes, slack), kCanary);
}

void Fence::CheckAndRemove() {
  buffer_.UseOnly(buffer_.size());
  for (const std::span<std::byte> slack : slacks_) {
    const auto written = std::ranges::find_if(slack, [](std::byte b) { return b != kCanary; });
    if (written == slack.end()) continue;
    // Repeats the write where the sanitizer sees it, for its report.
    Poison(slack.data(), slack.size());
    *written = kCanary;
  }
}

}  // namespace darter
