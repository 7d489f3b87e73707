#include "plan/arena.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

#include "runtime/arena_sweep.h"

namespace darter::plan {
namespace {

size_t Plan(std::vector<Allocation>& allocations) {
  std::vector<int32_t> workspace(kWorkspacePerAllocation * allocations.size());
  return PlanArena(allocations, workspace);
}

void ExpectSound(const std::vector<Allocation>& allocations, size_t total) {
  for (const Allocation& a : allocations) {
    ASSERT_LE(a.offset + a.bytes, total);
    ASSERT_EQ(a.offset % 64, 0U);
    for (const Allocation& b : allocations) {
      if (&a == &b || a.last < b.first || b.last < a.first) continue;
      ASSERT_TRUE(a.offset + a.bytes <= b.offset || b.offset + b.bytes <= a.offset);
    }
  }
}

size_t PeakLiveBytes(const std::vector<Allocation>& allocations) {
  size_t peak = 0;
  for (const Allocation& at : allocations) {
    size_t live = 0;
    for (const Allocation& a : allocations) {
      if (a.first <= at.first && at.first <= a.last) live += a.bytes;
    }
    peak = std::max(peak, live);
  }
  return peak;
}

TEST(PlanArena, NothingNeedsNoMemory) {
  std::vector<Allocation> none;
  EXPECT_EQ(Plan(none), 0U);
}

TEST(PlanArena, ALongChainNeedsTwoBuffers) {
  std::vector<Allocation> chain;
  chain.reserve(50'000);
  for (int32_t step = 0; step < 50'000; ++step) chain.push_back({128, step, step + 1});
  EXPECT_EQ(Plan(chain), 256U);
}

TEST(PlanArena, AGapAmongManyIsFilled) {
  std::vector<Allocation> allocations = {{256, 0, 0}, {64, 1, 1}};
  allocations.insert(allocations.end(), 600, {128, 0, 1});
  const size_t total = Plan(allocations);
  EXPECT_EQ(total, 256 + 600U * 128);
  EXPECT_EQ(allocations[1].offset, 0U);
  ExpectSound(allocations, total);
}

TEST(PlanAnyArena, CrowdsAreSoundAndReuseMemory) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    std::vector<Allocation> allocations;
    for (int32_t step = 0; step < 1000; ++step) {
      const auto steps = static_cast<int32_t>(random() % 300);
      allocations.push_back({size_t{64} * (1 + random() % 100), step, step + steps});
    }
    const size_t total = PlanAnyArena(allocations);
    ExpectSound(allocations, total);
    EXPECT_LT(total, PeakLiveBytes(allocations) * 5 / 4);
  }
}

TEST(PlanArena, RandomNetworksAreSoundAndNearTheLowerBound) {
  size_t planned = 0;
  size_t bound = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    std::vector<Allocation> allocations;
    for (int32_t step = 0; step < 60; ++step) {
      const auto steps = static_cast<int32_t>(random() % 5 == 0 ? random() % 20 : 1);
      allocations.push_back({size_t{64} * (1 + random() % 100), step, step + steps});
    }
    const size_t total = Plan(allocations);
    ExpectSound(allocations, total);
    planned += total;
    bound += PeakLiveBytes(allocations);
  }
  EXPECT_LE(planned, bound + bound / 20);
}

}  // namespace
}  // namespace darter::plan
