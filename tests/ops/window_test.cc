#include "ops/window.h"

#include <gtest/gtest.h>

#include <random>

namespace darter::ops {
namespace {

bool Contains(Interval interval, int32_t i) { return i >= interval.begin && i < interval.end; }

TEST(WindowAxis, IntervalsHoldExactlyThePositionsThatMeet) {
  std::mt19937 random(1);
  const auto draw = [&](int32_t high) { return std::uniform_int_distribution(1, high)(random); };
  for (int trial = 0; trial < 500; ++trial) {
    const int32_t extent = draw(12);
    const WindowAxis axis = *WindowAxis::For(extent, draw(5), draw(4), draw(4), Padding::kSame);
    for (int32_t at = 0; at < axis.output; ++at) {
      for (int32_t tap = -1; tap <= axis.size; ++tap) {
        EXPECT_EQ(Contains(axis.TapsInside(at, extent), tap),
                  Contains({0, axis.size}, tap) && Contains({0, extent}, axis.Source(at, tap)));
      }
    }
    for (int32_t source = 0; source < extent; ++source) {
      for (int32_t at = -1; at <= axis.output; ++at) {
        EXPECT_EQ(Contains(axis.WindowsOver(source, axis.output), at),
                  Contains({0, axis.output}, at) &&
                      Contains({0, axis.span()}, source - axis.Source(at, 0)));
      }
    }
  }
}

}  // namespace
}  // namespace darter::ops
