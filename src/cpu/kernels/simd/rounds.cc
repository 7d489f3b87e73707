#include "cpu/kernels/rounds.h"

#include "cpu/kernels/simd/arithmetic.h"
#include "cpu/kernels/simd/tile.h"

namespace darter::cpu::DARTER_ISA {
namespace {

constexpr hn::ScalableTag<uint64_t> kU64;

[[maybe_unused]] HWY_INLINE auto BroadcastRound(const void* bytes) {
  uint64_t round = 0;
  __builtin_memcpy(&round, bytes, sizeof(round));
  return hn::Set(kU64, round);
}

// A vector is one round of a tile. Signed bytes are held 128 too large until they are listed.
template <bool kSigned>
HWY_INLINE U8 ZeroRound() {
  return hn::Set(kU8, kSigned ? 128 : 0);
}

// For each 16-bit sum, in the lanes of both its words, minus half of a bound on its magnitude.
template <bool kSigned>
HWY_INLINE I16 Bounds(U8 round, const RoundLimits& limits) {
  const I8 first = hn::BitCast(kI8, BroadcastRound(limits.first));
  const I8 second = hn::BitCast(kI8, BroadcastRound(limits.second));
  const auto of = [&](U8 magnitudes) {
    const I16 pairs = hn::Min(hn::SatWidenMulPairwiseAdd(kI16, magnitudes, first),
                              hn::SatWidenMulPairwiseAdd(kI16, magnitudes, second));
    return hn::SaturatedAdd(pairs, hn::BitCast(kI16, hn::Reverse2(kI32, hn::BitCast(kI32, pairs))));
  };
  const U8 zero = ZeroRound<kSigned>();
  return kSigned ? hn::Min(of(hn::SaturatedSub(round, zero)), of(hn::SaturatedSub(zero, round)))
                 : of(round);
}

// Returns the next entry. It may write that one too.
template <bool kSigned>
HWY_INLINE Round* Append(U8 round, const RoundLimits& limits, int32_t weights, Round* next) {
  constexpr int16_t kFits = -INT16_MAX / 2;
  constexpr int16_t kHalvesFit = 2 * kFits + 4 * 128;  // Four bytes may each be rounded up.
  const U8 zero = ZeroRound<kSigned>();
  const auto write = [&](int i, U8 part) {
    next[i].weights = weights;
    hn::StoreU(hn::Xor(part, zero), kU8, &next[i].activations[0][0]);
  };
  const auto rest = [&](U8 whole, U8 part) { return hn::Add(hn::Sub(whole, part), zero); };
  const I16 bounds = Bounds<kSigned>(round, limits);
  const auto beyond = [&](int16_t limit) {
    return hn::MaskFromVec(
        hn::BitCast(kU8, hn::VecFromMask(kI16, hn::Lt(bounds, hn::Set(kI16, limit)))));
  };
  const U8 half = hn::AverageRound(round, zero);
  if (hn::AllFalse(kU8, beyond(kHalvesFit))) [[likely]] {
    // No branch, which would be too hard to predict.
    const U8 part = hn::IfThenElse(beyond(kFits), half, round);
    write(0, part);
    write(1, rest(round, part));
    return next + 1 + static_cast<int>(!hn::AllFalse(kU8, beyond(kFits)));
  }
  const U8 halves[] = {half, rest(round, half)};
  for (const U8 whole : halves) {  // Quarters fit whatever the weights.
    const U8 quarter = hn::AverageRound(whole, zero);
    write(0, quarter);
    write(1, rest(whole, quarter));
    next += 2;
  }
  return next;
}

template <bool kSigned>
int32_t* ListRounds(const RoundArgs& args, int32_t* lists) {
  const Segments input = args.input;
  const U8 flip = hn::Xor(hn::Set(kU8, args.flip), ZeroRound<kSigned>());
  const auto [size, in_larger] = Tiling(input.pixels, Round::kPixels);
  for (int32_t pixel = 0; pixel < input.pixels;) {
    const int32_t pixels = pixel < in_larger ? size + 1 : size;
    auto* const first_round = reinterpret_cast<Round*>(lists + 1);
    Round* next = first_round;
    int32_t weights = 0;
    const RoundLimits* limits = args.limits;
    auto totals = hn::Zero(kU64);
    for (int32_t segment = 0; segment < input.count; ++segment) {
      // A smaller tile repeats its last pixel.
      const std::byte* runs[Round::kPixels];
      DARTER_UNROLL
      for (int p = 0; p < Round::kPixels; ++p) {
        runs[p] = input.starts[segment] + input.offset +
                  (pixel + Least(p, pixels - 1)) * input.pixel_stride;
      }
      DARTER_ROLLED
      for (ptrdiff_t at = 0; at < input.length; at += Round::kBytes, ++limits) {
        const auto two = [&](int p) {
          return hn::OddEven(InOrder(BroadcastRound(runs[p + 1] + at)),
                             InOrder(BroadcastRound(runs[p] + at)));
        };
        const U8 round = hn::Xor(hn::BitCast(kU8, hn::OddEvenBlocks(two(2), two(0))), flip);
        totals = hn::Add(totals, hn::SumsOf8(round));
        next = Append<kSigned>(round, *limits, weights, next);
        weights += 2 * kVectorBytes;
      }
    }
    *lists = static_cast<int32_t>(next - first_round);
    lists = reinterpret_cast<int32_t*>(next);
    if (args.sums != nullptr) {
      HWY_ALIGN uint64_t sums[Round::kPixels];
      hn::StoreN(totals, kU64, sums, Round::kPixels);
      const uint64_t excess = kSigned ? uint64_t{128} * input.length * input.count : 0;
      for (int32_t p = 0; p < pixels; ++p) {
        args.sums[pixel + p] = static_cast<int32_t>((sums[p] - excess) * args.factor);
      }
    }
    pixel += pixels;
  }
  return lists;
}

template <bool kSigned>
consteval RoundKernels::List ListerFor() {
  if constexpr (kHasRounds) {
    return ListRounds<kSigned>;
  } else {
    return nullptr;
  }
}

}  // namespace

constinit const RoundKernels kRoundKernels = {.list_unsigned = ListerFor<false>(),
                                              .list_signed = ListerFor<true>()};

}  // namespace darter::cpu::DARTER_ISA
