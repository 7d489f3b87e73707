#include "ops/elementwise/broadcast.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

namespace darter::ops {
namespace {

// Drops some leading axes of `whole` and shrinks some others to 1.
Shape PartOf(const Shape& whole, std::mt19937& random) {
  Shape part = whole.slice(static_cast<int>(random() % (whole.rank() + 1)), whole.rank());
  for (int axis = 0; axis < part.rank(); ++axis) {
    if (random() % 3 == 0) part[axis] = 1;
  }
  return part;
}

int64_t OffsetInPart(const Shape& part, const Index& at) {
  Index index = at.slice(at.rank() - part.rank(), at.rank());
  for (int axis = 0; axis < part.rank(); ++axis) index[axis] %= part[axis];
  return part.OffsetOf(index);
}

TEST(BroadcastRuns, PairsEveryElementWithThoseThatIndexingFinds) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    std::mt19937 random(seed);
    Shape whole;
    for (auto axes = random() % (kMaxRank + 1); axes > 0; --axes) {
      whole.push_back(static_cast<int32_t>(1 + random() % 3));
    }
    const std::array parts = {PartOf(whole, random), PartOf(whole, random), PartOf(whole, random)};
    int64_t visited = 0;
    for (BroadcastRuns run(whole, {parts[0], parts[1], parts[2]}); !run.done(); run.Next()) {
      ASSERT_EQ(run.start(), visited) << "seed " << seed;
      for (int64_t i = 0; i < run.length(); ++i, ++visited) {
        for (int part = 0; part < 3; ++part) {
          ASSERT_EQ(run.offset(part) + i * run.step(part),
                    OffsetInPart(parts[part], whole.IndexAt(visited)))
              << "seed " << seed;
        }
      }
    }
    ASSERT_EQ(visited, whole.elements()) << "seed " << seed;
  }
}

TEST(BroadcastRuns, MergesAxesThatBroadcastAlike) {
  EXPECT_EQ(BroadcastRuns({2, 1, 3, 4}, {{2, 1, 3, 4}, {}}).length(), 24);
  EXPECT_EQ(BroadcastRuns({2, 3, 4}, {{2, 1, 1}}).length(), 12);
  EXPECT_EQ(BroadcastRuns({2, 3, 4}, {{4}}).length(), 4);
}

TEST(BroadcastRuns, HasNoRunsInAnEmptyShape) {
  EXPECT_TRUE(BroadcastRuns({2, 0, 3}, {{2, 1, 3}}).done());
}

}  // namespace
}  // namespace darter::ops
