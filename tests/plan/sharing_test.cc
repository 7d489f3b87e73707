#include "plan/sharing.h"

#include <gtest/gtest.h>

#include <vector>

namespace darter::plan {
namespace {

using enum ValueUse::Kind;

struct Step {
  std::vector<int32_t> reads;
  std::vector<int32_t> writes;
  std::vector<int32_t> in_place{};
  bool is_view = false;
};

Step View(int32_t from, int32_t to) { return {{from}, {to}, {}, true}; }

std::vector<ValueUse> Share(const std::vector<Step>& steps, std::vector<ValueUse> values) {
  std::vector<StepAccess> accesses;
  accesses.reserve(steps.size());
  for (const Step& step : steps) {
    accesses.push_back({step.reads, step.writes, step.in_place, step.is_view});
  }
  ShareBuffers(accesses, values);
  return values;
}

constexpr ValueUse kIn = {.bytes = 8, .kind = kInput};
constexpr ValueUse kMid = {.bytes = 8};
constexpr ValueUse kAligned = {.bytes = 8, .needs_arena = true};
constexpr ValueUse kOut = {.bytes = 8, .kind = kOutput};

TEST(ShareBuffers, AViewKeepsItsSourceAlive) {
  const auto values = Share({{{0}, {1}}, View(1, 2), {{1}, {3}, {1}}, {{2, 3}, {4}}},
                            {kIn, kMid, kMid, kMid, kOut});
  EXPECT_EQ(values[2].owner, 1);
  EXPECT_EQ(values[1].last, 3);
  EXPECT_EQ(values[3].owner, 3);
}

TEST(ShareBuffers, AnOperandIsNotOverwrittenWhileAViewOfItIsRead) {
  const auto values = Share({{{0}, {1}}, View(1, 2), {{1, 2}, {3}, {1}}}, {kIn, kMid, kMid, kMid});
  EXPECT_EQ(values[3].owner, 3);
}

TEST(ShareBuffers, TheOperandThatDiesIsOverwritten) {
  const auto values = Share({{{0}, {1}}, {{0}, {2}}, {{1, 2}, {3}, {1, 2}}, {{1, 3}, {4}}},
                            {kIn, kMid, kMid, kMid, kOut});
  EXPECT_EQ(values[3].owner, 2);
}

TEST(ShareBuffers, AnInputIsOnlyOffered) {
  const auto values = Share({{{0}, {1}, {0}}, {{1}, {2}, {1}}}, {kIn, kMid, kOut});
  EXPECT_EQ(values[0].owner, 0);
  EXPECT_EQ(values[1].owner, 2);
  EXPECT_EQ(values[2].donor, 0);
}

TEST(ShareBuffers, AnOutputIsNeverOverwrittenOrSharedWithAnother) {
  const auto values = Share({{{0}, {1}}, View(1, 2), {{1}, {3}, {1}}}, {kIn, kOut, kOut, kMid});
  for (const int32_t value : {1, 2, 3}) EXPECT_EQ(values[value].owner, value);
}

TEST(ShareBuffers, WhatNeedsTheArenaStaysInIt) {
  const auto values = Share({View(0, 1), View(1, 2)}, {kIn, kAligned, kOut});
  for (const int32_t value : {0, 1, 2}) EXPECT_EQ(values[value].owner, value);
}

TEST(ShareBuffers, AViewOfAVariableIsACopy) {
  EXPECT_EQ(Share({View(0, 1)}, {{.bytes = 8, .kind = kMutable}, kMid})[1].owner, 1);
}

}  // namespace
}  // namespace darter::plan
