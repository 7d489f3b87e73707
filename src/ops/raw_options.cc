#include "ops/raw_options.h"

#include <cstring>

#include "base/check.h"

namespace darter::ops {
namespace {

// Both structs are int32 words, of which the first is the padding.
Result<Padding> ReadWords(std::span<const uint8_t> bytes, std::span<int32_t> words) {
  REQUIRE(bytes.size() >= words.size_bytes(), "the options have {} bytes, but need {}",
          bytes.size(), words.size_bytes());
  std::memcpy(words.data(), bytes.data(), words.size_bytes());
  REQUIRE(words[0] == 1 || words[0] == 2, "padding {} is neither SAME (1) nor VALID (2)", words[0]);
  return words[0] == 1 ? Padding::kSame : Padding::kValid;
}

}  // namespace

Result<Pool2DOptions> RawPoolOptions(std::span<const uint8_t> bytes) {
  int32_t words[6] = {};
  ASSIGN_OR_RETURN(const Padding padding, ReadWords(bytes, words));
  REQUIRE(words[5] >= 0 && words[5] <= static_cast<int32_t>(Activation::kRelu6),
          "fused activation {} is not a clamp", words[5]);
  return Pool2DOptions{.padding = padding,
                       .stride_w = words[1],
                       .stride_h = words[2],
                       .filter_w = words[3],
                       .filter_h = words[4],
                       .activation = static_cast<Activation>(words[5])};
}

Result<TransposeConvOptions> RawTransposeConvOptions(std::span<const uint8_t> bytes) {
  int32_t words[3] = {};
  ASSIGN_OR_RETURN(const Padding padding, ReadWords(bytes, words));
  return TransposeConvOptions{.padding = padding, .stride_w = words[1], .stride_h = words[2]};
}

}  // namespace darter::ops
