#include "ops/text/fingerprint.h"

#include <bit>
#include <cassert>
#include <cstring>

namespace darter::ops {
namespace {

using Bytes = std::span<const std::byte>;
using std::rotr;

constexpr uint64_t kPrime0 = 0xC3A5C85C97CB3127;
constexpr uint64_t kPrime1 = 0xB492B66FBE98F273;
constexpr uint64_t kPrime2 = 0x9AE16A3B2F90404F;
constexpr size_t kBlockBytes = 64;

template <typename T = uint64_t>
uint64_t Word(Bytes bytes, size_t index) {
  T word = 0;
  std::memcpy(&word, &bytes[index * sizeof(T)], sizeof(T));
  return word;
}

uint64_t Fold(uint64_t value) { return value ^ (value >> 47); }

uint64_t Merge(uint64_t first, uint64_t second, uint64_t factor) {
  return Fold((second ^ Fold((first ^ second) * factor)) * factor) * factor;
}

struct Pair {
  uint64_t low = 0;
  uint64_t high = 0;
};

uint64_t HashShortKey(Bytes key) {
  const uint64_t factor = kPrime2 + 2 * key.size();
  if (key.size() < 8) {
    return Merge(key.size() + 8 * Word<uint32_t>(key, 0), Word<uint32_t>(key.last(4), 0), factor);
  }
  const uint64_t last = Word(key.last(8), 0);
  if (key.size() <= 16) {
    const uint64_t first = Word(key, 0) + kPrime2;
    return Merge(rotr(last, 37) * factor + first, (rotr(first, 25) + last) * factor, factor);
  }
  const auto stir = [](Pair head, Pair tail, uint64_t salt) -> Pair {
    return {rotr(head.low + head.high, 43) + rotr(tail.low, 30) + tail.high,
            head.low + rotr(head.high + salt, 18) + tail.low};
  };
  const uint64_t first = Word(key, 0) * (key.size() <= 32 ? kPrime1 : kPrime2);
  const Pair outer =
      stir({first, Word(key, 1)}, {last * factor, Word(key.last(16), 0) * kPrime2}, kPrime2);
  const uint64_t hash = Merge(outer.low, outer.high, factor);
  if (key.size() <= 32) return hash;
  const Bytes tail = key.last(32);
  const Pair inner =
      stir({Word(key, 2) * factor, Word(key, 3)},
           {(outer.low + Word(tail, 0)) * factor, (hash + Word(tail, 1)) * factor}, first);
  return Merge(inner.low, inner.high, factor);
}

// The state for keys of more than one block.
struct Sponge {
  uint64_t lanes[3];
  Pair front{};  // Digests of the halves of the last block.
  Pair back{};

  static Pair Digest(Bytes half, Pair seed) {
    const uint64_t opening = seed.low + Word(half, 0);
    const uint64_t sum = opening + Word(half, 1) + Word(half, 2);
    return {sum + Word(half, 3),
            rotr(seed.high + opening + Word(half, 3), 21) + rotr(sum, 44) + opening};
  }

  void Absorb(Bytes block, uint64_t factor, uint64_t weight) {
    const uint64_t carried = (rotr(lanes[0] + lanes[1] + front.low + Word(block, 1), 37) * factor) ^
                             (back.high * weight);
    lanes[1] = rotr(lanes[1] + front.high + Word(block, 6), 42) * factor + front.low * weight +
               Word(block, 5);
    lanes[0] = rotr(lanes[2] + back.low, 33) * factor;
    lanes[2] = carried;
    front = Digest(block, {front.high * factor, carried + back.low});
    back = Digest(block.last(32), {lanes[0] + back.high, lanes[1] + Word(block, 2)});
  }
};

uint64_t HashLongKey(Bytes key) {
  constexpr uint64_t kSeed = 81;
  constexpr uint64_t kMiddle = kSeed * kPrime1 + 113;
  Sponge sponge = {
      {kSeed * kPrime2 + Word(key, 0), kMiddle, Fold(kMiddle * kPrime2 + 113) * kPrime2}};
  for (Bytes rest = key; rest.size() > kBlockBytes; rest = rest.subspan(kBlockBytes)) {
    sponge.Absorb(rest.first(kBlockBytes), kPrime1, 1);
  }
  auto& [lanes, front, back] = sponge;
  const uint64_t factor = kPrime1 + 2 * (lanes[2] & 0xFF);
  back.low += (key.size() - 1) % kBlockBytes;
  front.low += back.low;
  back.low += front.low;
  sponge.Absorb(key.last(kBlockBytes), factor, 9);
  return Merge(Merge(front.low, back.low, factor) + Fold(lanes[1]) * kPrime0 + lanes[2],
               Merge(front.high, back.high, factor) + lanes[0], factor);
}

}  // namespace

uint64_t Fingerprint(Bytes key) {
  assert(key.size() >= 4);
  return key.size() <= kBlockBytes ? HashShortKey(key) : HashLongKey(key);
}

}  // namespace darter::ops
