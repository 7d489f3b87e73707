#include "base/flex.h"

#include <flatbuffers/flexbuffers.h>
#include <gtest/gtest.h>

#include <limits>
#include <random>
#include <vector>

namespace darter {
namespace {

std::vector<uint8_t> SampleMap() {
  flexbuffers::Builder builder;
  builder.Map([&] {
    const int16_t shorts[] = {-300, 7, 300};
    const float pair[] = {0.5F, -2};
    builder.Int("negative", -5);
    builder.UInt("huge", std::numeric_limits<uint64_t>::max());
    builder.IndirectInt("indirect", -70000);
    builder.Double("real", 2.75);
    builder.Double("vast", -1e300);
    builder.Bool("flag", true);
    builder.String("text", "SAME");
    builder.Vector("typed", shorts, 3);
    builder.FixedTypedVector("pair", pair, 2);
    builder.Vector("mixed", [&] {
      builder.Int(1);
      builder.String("two");
      builder.Map([&] { builder.Int("three", 3); });
    });
  });
  builder.Finish();
  return builder.GetBuffer();
}

TEST(Flex, ReadsWhatFlatBuffersWrites) {
  const std::vector<uint8_t> bytes = SampleMap();
  const FlexValue map = *FlexValue::Map(bytes);
  EXPECT_EQ(map.size(), 10U);
  EXPECT_EQ(map["negative"].Int32(), -5);
  EXPECT_EQ(map["indirect"].Int64(), -70000);
  EXPECT_EQ(map["real"].Float(), 2.75F);
  EXPECT_TRUE(map["flag"].Bool());
  EXPECT_EQ(map["text"].String(), "SAME");
  EXPECT_EQ(map["typed"].size(), 3U);
  EXPECT_EQ(map["typed"].at(0).Int32(), -300);
  EXPECT_EQ(map["pair"].at(1).Float(), -2);
  EXPECT_EQ(map["mixed"].at(1).String(), "two");
  EXPECT_EQ(map["mixed"].at(2)["three"].Int32(), 3);
}

TEST(Flex, ConvertsNumbersWithSaturation) {
  const std::vector<uint8_t> bytes = SampleMap();
  const FlexValue map = *FlexValue::Map(bytes);
  EXPECT_EQ(map["real"].Int32(), 2);
  EXPECT_EQ(map["negative"].Double(), -5);
  EXPECT_EQ(map["huge"].Int32(), std::numeric_limits<int32_t>::max());
  EXPECT_EQ(map["vast"].Int64(), std::numeric_limits<int64_t>::min());
}

TEST(Flex, GivesFallbacksForWhatIsMissing) {
  const std::vector<uint8_t> bytes = SampleMap();
  const FlexValue map = *FlexValue::Map(bytes);
  EXPECT_TRUE(map["absent"].is_null());
  EXPECT_TRUE(map["typed"].at(3).is_null());
  EXPECT_EQ(map["text"].Int32(9), 9);
  EXPECT_EQ(map["real"].String("none"), "none");
  EXPECT_EQ((*FlexValue::Map({}))["absent"].Float(1.5F), 1.5F);
}

TEST(Flex, RefusesARootThatIsNoMap) {
  flexbuffers::Builder builder;
  builder.Int(4);
  builder.Finish();
  EXPECT_FALSE(FlexValue::Map(builder.GetBuffer()).ok());
}

void ExpectInside(const FlexValue& value, std::span<const uint8_t> bytes, int depth) {
  const auto* const first = reinterpret_cast<const char*>(bytes.data());
  if (const std::string_view text = value.String(); !text.empty()) {
    EXPECT_TRUE(text.data() >= first && text.data() + text.size() <= first + bytes.size());
  }
  EXPECT_LE(value.size(), bytes.size());
  EXPECT_EQ(value.Int32() < 0, value.Double() <= -1);
  if (depth == 0) return;
  ExpectInside(value["mixed"], bytes, depth - 1);
  for (size_t i = 0; i < value.size(); ++i) ExpectInside(value.at(i), bytes, depth - 1);
}

TEST(Flex, StaysInsideADamagedBuffer) {
  const std::vector<uint8_t> sound = SampleMap();
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<uint8_t> bytes = sound;
    for (int i = 0; i < 3; ++i) bytes[random() % bytes.size()] = static_cast<uint8_t>(random());
    if (const Result<FlexValue> map = FlexValue::Map(bytes); map.ok()) ExpectInside(*map, bytes, 2);
  }
}

}  // namespace
}  // namespace darter
