#pragma once

#include <array>
#include <cstdint>

namespace darter::ops {

// The counter-based generator Philox 4x32 with ten rounds (Salmon and others, 2011).
struct Philox {
  uint64_t key = 0;
  uint64_t counter_low = 0;
  uint64_t counter_high = 0;

  constexpr void Skip(uint64_t blocks) {
    counter_low += blocks;
    if (counter_low < blocks) ++counter_high;
  }

  constexpr std::array<uint32_t, 4> NextBlock() {
    const auto low = [](uint64_t pair) { return static_cast<uint32_t>(pair); };
    const auto high = [](uint64_t pair) { return static_cast<uint32_t>(pair >> 32); };
    std::array block = {low(counter_low), high(counter_low), low(counter_high), high(counter_high)};
    for (uint32_t round = 0; round < 10; ++round) {
      const uint64_t first = uint64_t{block[0]} * 0xD2511F53;
      const uint64_t second = uint64_t{block[2]} * 0xCD9E8D57;
      block = {high(second) ^ block[1] ^ (low(key) + round * 0x9E3779B9), low(second),
               high(first) ^ block[3] ^ (high(key) + round * 0xBB67AE85), low(first)};
    }
    Skip(1);
    return block;
  }
};

}  // namespace darter::ops
