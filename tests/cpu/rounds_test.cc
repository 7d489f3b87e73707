// One wrong product in a sum seldom shows in a quantized result, so this checks the lists
// themselves.

#include "cpu/kernels/rounds.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <vector>

#include "cpu/differential.h"
#include "cpu/layers/round_limits.h"

namespace darter::test {
namespace {

using cpu::Round;
using Bytes = std::array<uint8_t, Round::kBytes>;

int32_t Value(uint8_t byte, bool is_signed) { return is_signed ? static_cast<int8_t>(byte) : byte; }

Bytes Draw(Trial& t, bool is_signed) {
  const int32_t most = t.OneOf({64, 65, 128, 129, 255, t.Int(0, 255)});
  const int32_t sign = is_signed ? t.OneOf({-1, 1}) : 1;
  Bytes bytes{};
  for (uint8_t& byte : bytes) {
    const int32_t value = sign * t.OneOf({most, most, t.Int(is_signed ? -most : 0, most)});
    byte = static_cast<uint8_t>(is_signed ? std::clamp(value, -128, 127) : value);
  }
  return bytes;
}

bool FitsInt16(std::span<const uint8_t, Round::kBytes> activations, const Bytes& weights,
               bool is_signed) {
  const auto pair = [&](int at) {
    return Value(activations[at], is_signed) * Value(weights[at], !is_signed) +
           Value(activations[at + 1], is_signed) * Value(weights[at + 1], !is_signed);
  };
  return std::ranges::all_of(
      std::array{pair(0), pair(2), pair(4), pair(6), pair(0) + pair(4), pair(2) + pair(6)},
      [](int32_t sum) { return sum == static_cast<int16_t>(sum); });
}

TEST(CpuRounds, PartsAddUpAndCannotOverflow) {
  const Result<cpu::Isa> isa = cpu::ChooseIsa("avx2");
  if (!isa.ok() || cpu::RoundKernelsAt(*isa).list_signed == nullptr) GTEST_SKIP();
  const cpu::RoundKernels& kernels = cpu::RoundKernelsAt(*isa);
  std::array<int, Round::kMostParts + 1> seen{};
  Trial t(1);
  for (int trial = 0; trial < 20000; ++trial) {
    const bool is_signed = t.Chance();
    std::vector<Bytes> columns(t.Int(1, 3));
    cpu::WeightExtremes extremes(2, !is_signed);
    for (Bytes& column : columns) {
      column = Draw(t, !is_signed);
      extremes.Include(std::bit_cast<std::array<uint32_t, 2>>(column).data());
    }
    const Bytes pixel = Draw(t, is_signed);
    const std::byte* const start = std::as_bytes(std::span(pixel)).data();
    struct {
      int32_t count;
      Round parts[Round::kMostParts];
    } list{};
    (is_signed ? kernels.list_signed : kernels.list_unsigned)(
        {.input = {.starts = &start, .count = 1, .length = Round::kBytes, .pixels = 1},
         .limits = extremes.Limits().data()},
        &list.count);
    ++seen.at(list.count);

    std::array<int32_t, Round::kBytes> totals{};
    for (const Round& part : std::span(list.parts, list.count)) {
      for (int i = 0; i < Round::kBytes; ++i) totals[i] += Value(part.activations[0][i], is_signed);
      for (const Bytes& column : columns)
        ASSERT_TRUE(FitsInt16(part.activations[0], column, is_signed)) << trial;
    }
    for (int i = 0; i < Round::kBytes; ++i)
      ASSERT_EQ(totals[i], Value(pixel[i], is_signed)) << trial;
  }
  for (const int parts : {1, 2, 4}) EXPECT_GT(seen[parts], 100) << parts;
}

}  // namespace
}  // namespace darter::test
