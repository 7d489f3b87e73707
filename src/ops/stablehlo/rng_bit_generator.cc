// STABLEHLO_RNG_BIT_GENERATOR gives random bits, and the state from which to go on. A state is a
// key and a counter. The shape of the bits is the one that the model declares.

#include <algorithm>
#include <array>
#include <bit>

#include "ops/elementwise/philox.h"
#include "ops/layout/outputs.h"

namespace darter::ops {
namespace {

// Threefry 2x32 with twenty rounds (Salmon and others, 2011).
std::array<uint32_t, 2> Threefry(uint64_t key, uint64_t counter) {
  static constexpr int kRotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
  const auto halves = std::bit_cast<std::array<uint32_t, 2>>(key);
  const uint32_t keys[] = {halves[0], halves[1], halves[0] ^ halves[1] ^ 0x1BD11BDA};
  auto block = std::bit_cast<std::array<uint32_t, 2>>(counter);
  for (uint32_t group = 0;; ++group) {
    block[0] += keys[group % 3];
    block[1] += keys[(group + 1) % 3] + group;
    if (group == 5) return block;
    for (uint32_t round = 4 * group; round < 4 * group + 4; ++round) {
      block[0] += block[1];
      block[1] = std::rotl(block[1], kRotations[round % 8]) ^ block[0];
    }
  }
}

bool IsThreefry(const OpContext& node) {
  return node.options<StablehloRngBitGeneratorOptions>().algorithm == RngAlgorithm::kThreeFry;
}

Status Prepare(OpContext& node) {
  constexpr TypeSet kBitTypes = {DType::kInt32, DType::kInt64, DType::kUInt32, DType::kUInt64};
  const Shape& state = node.input(0).shape;
  const Tensor& bits = node.output(1);
  REQUIRE(state == Shape{2} || (state == Shape{3} && !IsThreefry(node)),
          "the state must have shape [2], or [3] for Philox, not {}", state);
  REQUIRE(kBitTypes.contains(bits.type), "the bits must be 32- or 64-bit integers, not {}",
          bits.type);
  RETURN_IF_ERROR(SetOutput(node, 0, DType::kUInt64, state));
  return node.SetShape(1, Shape(bits.shape));
}

// Returns the counter after the last block.
template <typename Generator>
uint64_t Generate(std::span<std::byte> bits, uint64_t counter, Generator block_at) {
  while (!bits.empty()) {
    const auto block = block_at(counter++);
    const size_t size = std::min(sizeof(block), bits.size());
    CopyBytes(bits.data(), block.data(), size);
    bits = bits.subspan(size);
  }
  return counter;
}

// Philox takes the upper half of its counter from the third word of the state, or else the key.
Status Eval(OpContext& node) {
  const std::span<const uint64_t> state = node.input(0).flat<uint64_t>();
  const std::span<uint64_t> next = node.output(0).flat<uint64_t>();
  const std::span<std::byte> bits = node.output(1).raw();
  const uint64_t key = state[0];
  const uint64_t upper = state.size() == 3 ? state[2] : key;
  const auto threefry = [=](uint64_t counter) { return Threefry(key, counter); };
  const auto philox = [=](uint64_t counter) { return Philox{key, counter, upper}.NextBlock(); };
  std::ranges::copy(state, next.begin());
  next[1] =
      IsThreefry(node) ? Generate(bits, state[1], threefry) : Generate(bits, state[1], philox);
  return {};
}

}  // namespace

extern const Operator kStablehloRngBitGenerator = {.code = OpCode::kStablehloRngBitGenerator,
                                                   .outputs = {2},
                                                   .types = {DType::kUInt64},
                                                   .prepare = Prepare,
                                                   .eval = Eval};

}  // namespace darter::ops
