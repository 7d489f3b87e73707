#include "cpu/layers/round_limits.h"

#include <algorithm>
#include <cstring>

namespace darter::cpu {

void WeightExtremes::Include(const uint32_t* column) {
  const uint16_t flip = are_signed_ ? 0x8080 : 0;
  const int16_t zero = are_signed_ ? 128 : 0;
  const auto widen = [](int16_t& most, int16_t weight) {
    most = std::max(most, std::max<int16_t>(weight, static_cast<int16_t>(-weight)));
  };
  int16_t* __restrict const firsts = firsts_.data();
  int16_t* __restrict const seconds = seconds_.data();
  int16_t* __restrict const sums = sums_.data();
  for (size_t i = 0, count = sums_.size(); i < count; ++i) {
    uint16_t pair = 0;
    std::memcpy(&pair, reinterpret_cast<const std::byte*>(column) + 2 * i, sizeof(pair));
    const auto first = static_cast<int16_t>(((pair ^ flip) & 0xFF) - zero);
    const auto second = static_cast<int16_t>(((pair ^ flip) >> 8) - zero);
    widen(firsts[i], first);
    widen(seconds[i], second);
    widen(sums[i], static_cast<int16_t>(first + second));
  }
}

// For a >= b >= 0, |a * v + b * w| <= (a - b) * |v| + b * |v + w|.
std::vector<RoundLimits> WeightExtremes::Limits() const {
  constexpr size_t kPairs = Round::kBytes / 2;
  std::vector<RoundLimits> rounds(sums_.size() / kPairs);
  for (size_t i = 0; i < sums_.size(); ++i) {
    const int first = (firsts_[i] + 1) / 2;
    const int second = (seconds_[i] + 1) / 2;
    const int sum = (sums_[i] + 1) / 2;
    RoundLimits& limits = rounds[i / kPairs];
    const size_t at = i % kPairs * 2;
    limits.first[at] = static_cast<int8_t>(-first);
    limits.first[at + 1] = static_cast<int8_t>(first - sum);
    limits.second[at] = static_cast<int8_t>(second - sum);
    limits.second[at + 1] = static_cast<int8_t>(-second);
  }
  return rounds;
}

}  // namespace darter::cpu
