#pragma once

// Elements of any stored type in 32-bit lanes, and the loops of maps over them.

#include "cpu/kernels/map.h"
#include "cpu/kernels/simd/lanes.h"

#define DARTER_INLINE_LAMBDA __attribute__((always_inline))

namespace darter::cpu::DARTER_ISA {

inline constexpr float kInfinity = __builtin_inff();

HWY_INLINE F32 Floats(float value) { return hn::Set(kF32, value); }
HWY_INLINE I32 Ints(int32_t value) { return hn::Set(kI32, value); }

HWY_INLINE I32 HalveUpward(I32 value) { return hn::ShiftRight<1>(hn::Add(value, Ints(1))); }

// Ties away from zero, for values that are not near INT32_MAX.
template <int kBits>
HWY_INLINE I32 ShiftRightToNearest(I32 value) {
  return hn::ShiftRight<kBits>(
      hn::Add(hn::Add(value, Ints(1 << (kBits - 1))), hn::BroadcastSignBit(value)));
}

template <typename T>
using Wide = hwy::If<hwy::IsFloat<T>(), float, int32_t>;
template <typename T>
inline constexpr hn::ScalableTag<Wide<T>> kWide;
template <typename T>
inline constexpr hn::Rebind<T, hn::ScalableTag<float>> kNarrow;

template <typename T>
HWY_INLINE auto LoadWide(const T* elements) {
  if constexpr (sizeof(T) == 4) {
    return hn::LoadU(kWide<T>, elements);
  } else {
    return hn::PromoteTo(kI32, hn::LoadU(kNarrow<T>, elements));
  }
}

template <typename T>
HWY_INLINE F32 LoadAsFloats(const T* elements) {
  if constexpr (hwy::IsFloat<T>()) {
    return LoadWide(elements);
  } else {
    return hn::ConvertTo(kF32, LoadWide(elements));
  }
}

// Saturates.
template <typename Vector, typename T>
HWY_INLINE void StoreNarrow(Vector lanes, T* elements) {
  if constexpr (sizeof(T) == 4) {
    hn::StoreU(lanes, kWide<T>, elements);
  } else {
    hn::StoreU(hn::DemoteTo(kNarrow<T>, lanes), kNarrow<T>, elements);
  }
}

template <typename Vector, typename T>
HWY_INLINE void StoreFirst(Vector lanes, size_t count, T* elements) {
  if (count >= kLanes) return StoreNarrow(lanes, elements);
  HWY_ALIGN T all[kLanes];
  StoreNarrow(lanes, all);
  CopyFromArray(all, count * sizeof(T), elements);
}

// As in the reference kernels, a NaN on either side wins.
template <typename Vector>
HWY_INLINE Vector Larger(Vector a, Vector b) {
  if constexpr (hwy::IsFloat<hn::TFromV<Vector>>()) {
    return hn::IfThenElse(hn::IsNaN(a), a, AtLeast(b, a));
  } else {
    return hn::Max(a, b);
  }
}
template <typename Vector>
HWY_INLINE Vector Smaller(Vector a, Vector b) {
  if constexpr (hwy::IsFloat<hn::TFromV<Vector>>()) {
    return hn::IfThenElse(hn::IsNaN(a), a, AtMost(b, a));
  } else {
    return hn::Min(a, b);
  }
}

// ForEachBlock over the operands of a call.
template <size_t kBlock, size_t kInputs, typename In, typename Out, typename Block>
HWY_INLINE void MapBlocks(const MapCall& call, const Block& block) {
  const In* inputs[kInputs];
  for (size_t i = 0; i < kInputs; ++i) inputs[i] = static_cast<const In*>(call.inputs[i]);
  ForEachBlock<kBlock>(inputs, call.count, static_cast<Out*>(call.output), block);
}

// output = function(inputs...), on vectors of 32-bit lanes.
template <size_t kInputs, typename In, typename Out, size_t kVectors = 1, typename Function>
HWY_INLINE void MapLanes(const MapCall& call, const Function& function) {
  MapBlocks<kVectors * kLanes, kInputs, In, Out>(
      call, [&](const In* const* in, Out* out) DARTER_INLINE_LAMBDA {
        DARTER_UNROLL
        for (size_t at = 0; at < kVectors * kLanes; at += kLanes) {
          if constexpr (kInputs == 1) {
            StoreNarrow(function(LoadWide(in[0] + at)), out + at);
          } else if constexpr (kInputs == 2) {
            StoreNarrow(function(LoadWide(in[0] + at), LoadWide(in[1] + at)), out + at);
          } else {
            StoreNarrow(function(LoadWide(in[0] + at), LoadWide(in[1] + at), LoadWide(in[2] + at)),
                        out + at);
          }
        }
      });
}

// For tables that no shuffle reaches. Scalar loads are as fast as gathers, if kept scalar.
template <typename In, typename Out, typename Entry>
HWY_INLINE void LookUpEach(const In* input, size_t count, Out* output, const Entry& entry) {
  size_t at = 0;
  for (; at + 8 <= count; at += 8) {
    DARTER_UNROLL
    for (size_t i = at; i < at + 8; ++i) output[i] = entry(input[i]);
  }
  for (; at < count; ++at) output[at] = entry(input[at]);
}

// A run of elements as whole vectors and a last one, of which only some lanes count. That one ends
// with the run, so only a run that is shorter than a vector is read past its end.
template <typename Lane>
class RunOf {
 public:
  HWY_INLINE explicit RunOf(size_t length)
      : length_(length),
        whole_((length - 1) / kStep * kStep),
        last_(length - Least(length, kStep)),
        valid_(hn::AndNot(hn::FirstN(kTag, whole_ - last_), hn::FirstN(kTag, length - last_))) {}

  HWY_INLINE size_t length() const { return length_; }

  // Combines `widen(read(offset))` of every vector, lane by lane.
  template <typename Vector, typename Read, typename Combine, typename Widen>
  HWY_INLINE auto Fold(Vector identity, const Read& read, const Combine& combine,
                       const Widen& widen) const {
    const auto term = [&](size_t at) DARTER_INLINE_LAMBDA { return widen(read(at)); };
    auto total =
        widen(hn::IfThenElse(hn::RebindMask(hn::DFromV<Vector>(), valid_), read(last_), identity));
    size_t at = 0;
    for (; at + 4 * kStep <= whole_; at += 4 * kStep) {
      total = combine(total, combine(combine(term(at), term(at + kStep)),
                                     combine(term(at + 2 * kStep), term(at + 3 * kStep))));
    }
    DARTER_ROLLED
    for (; at < whole_; at += kStep) total = combine(total, term(at));
    return total;
  }
  template <typename Vector, typename Read, typename Combine>
  HWY_INLINE Vector Fold(Vector identity, const Read& read, const Combine& combine) const {
    return Fold(identity, read, combine, [](Vector lanes) DARTER_INLINE_LAMBDA { return lanes; });
  }

  // Stores `compute(offset)` for every vector of 32-bit lanes. It may spoil what follows the run,
  // up to `end`.
  template <typename T, typename Compute>
  HWY_INLINE void Write(T* output, const T* end, const Compute& compute) const {
    for (size_t at = 0; at < whole_; at += kStep) StoreNarrow(compute(at), output + at);
    const auto room = static_cast<size_t>(end - output);
    StoreFirst(compute(last_), room >= kStep ? room : length_, output + last_);
  }

 private:
  static constexpr hn::ScalableTag<Lane> kTag{};
  static constexpr size_t kStep = hn::MaxLanes(kTag);

  size_t length_;
  size_t whole_;
  size_t last_;
  hn::Mask<hn::ScalableTag<Lane>> valid_;
};
using Run = RunOf<int32_t>;

inline constexpr auto kAdd = [](auto a, auto b) DARTER_INLINE_LAMBDA { return hn::Add(a, b); };
inline constexpr auto kMax = [](auto a, auto b) DARTER_INLINE_LAMBDA { return hn::Max(a, b); };

// The cost of a kernel that takes `cycles` for a vector of 32-bit lanes.
constexpr float PerVector(double cycles) { return static_cast<float>(cycles / kLanes); }

}  // namespace darter::cpu::DARTER_ISA
