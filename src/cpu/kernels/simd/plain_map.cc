#include "cpu/kernels/plain_map.h"

#include "cpu/kernels/simd/doubles.h"
#include "cpu/kernels/simd/elements.h"
#include "cpu/kernels/simd/halves.h"

namespace darter::cpu::DARTER_ISA {
namespace {

template <typename T>
void Select(const NoParams& /*params*/, const MapCall& call) {
  const auto* __restrict tests = static_cast<const uint8_t*>(call.inputs[0]);
  const auto* __restrict first = static_cast<const uint8_t*>(call.inputs[1]);
  const auto* __restrict second = static_cast<const uint8_t*>(call.inputs[2]);
  auto* __restrict output = static_cast<uint8_t*>(call.output);
  for (size_t i = 0, count = call.count; i < count; ++i) {
    T yes;
    T no;
    __builtin_memcpy(&yes, first + i * sizeof(T), sizeof(T));
    __builtin_memcpy(&no, second + i * sizeof(T), sizeof(T));
    const auto chosen = static_cast<T>(no ^ ((yes ^ no) & (tests[i] != 0 ? ~T{0} : T{0})));
    __builtin_memcpy(output + i * sizeof(T), &chosen, sizeof(T));
  }
}

template <typename T>
void Repeat(const size_t& copies, const MapCall& call) {
  constexpr hn::ScalableTag<T> kTag;
  constexpr size_t kStep = hn::MaxLanes(kTag);
  const size_t times = copies;
  const auto* input = static_cast<const T*>(call.inputs[0]);
  auto* output = static_cast<T*>(call.output);
  for (const T* const end = input + call.count; input != end; ++input, output += times) {
    const auto lanes = hn::Set(kTag, *input);
    DARTER_ROLLED
    for (size_t at = 0; at + kStep < times; at += kStep) hn::StoreU(lanes, kTag, output + at);
    hn::StoreU(lanes, kTag, output + times - kStep);
  }
}

// `relate(test, a, b)` applies `test` to two vectors that are ordered as the elements at a and b.
template <typename T, typename Relate>
HWY_INLINE void CompareBy(Relation relation, const MapCall& call, const Relate& relate) {
  const I8 flip = hn::Set(kI8, relation.negated ? 1 : 0);
  const auto compare = [&](const auto& test) DARTER_INLINE_LAMBDA {
    MapBlocks<4 * kLanes, 2, T, int8_t>(
        call, [&](const T* const* in, int8_t* out) DARTER_INLINE_LAMBDA {
          const auto holds = [&](int i) DARTER_INLINE_LAMBDA {
            const auto mask = relate(test, in[0] + i * kLanes, in[1] + i * kLanes);
            return hn::VecFromMask(kI32, hn::RebindMask(kI32, mask));
          };
          const I8 all = PackBytes(holds(0), holds(1), holds(2), holds(3));
          hn::StoreU(hn::Xor(hn::And(all, hn::Set(kI8, 1)), flip), kI8, out);
        });
  };
  switch (relation.kind) {
    case Relation::Kind::kLess:
      return compare([](auto a, auto b) { return hn::Lt(a, b); });
    case Relation::Kind::kLessOrEqual:
      return compare([](auto a, auto b) { return hn::Le(a, b); });
    case Relation::Kind::kEqual:
      return compare([](auto a, auto b) { return hn::Eq(a, b); });
  }
}

template <typename T>
void Compare(const Relation& relation, const MapCall& call) {
  CompareBy<T>(relation, call, [](const auto& test, const T* a, const T* b) DARTER_INLINE_LAMBDA {
    return test(LoadWide(a), LoadWide(b));
  });
}

void CompareBytes(const ByteRelation& params, const MapCall& call) {
  CompareBy<uint8_t>(params.relation, call,
                     [&](const auto& test, const uint8_t* a, const uint8_t* b)
                         DARTER_INLINE_LAMBDA {
                           return test(hn::GatherIndex(kI32, params.keys[0], LoadWide(a)),
                                       hn::GatherIndex(kI32, params.keys[1], LoadWide(b)));
                         });
}

// The real values are exact. Their difference is a whole number of the last places of the smaller
// scale, so as a float32 it is zero only if they are equal.
void CompareWords(const WordRelation& params, const MapCall& call) {
  const AffineScale first = params.scales[0];
  const AffineScale second = params.scales[1];
  const auto difference = [&](F64 a, F64 b) DARTER_INLINE_LAMBDA {
    return hn::MulSub(a, Doubles(first.scale), hn::Mul(b, Doubles(second.scale)));
  };
  CompareBy<int16_t>(
      params.relation, call,
      [&](const auto& test, const int16_t* a, const int16_t* b) DARTER_INLINE_LAMBDA {
        return test(InDoubles(kF32, difference, hn::Sub(LoadWide(a), Ints(first.zero_point)),
                              hn::Sub(LoadWide(b), Ints(second.zero_point))),
                    Floats(0));
      });
}

// Saturates, and NaN counts as large.
template <typename T>
void FromFloat(const NoParams& /*params*/, const MapCall& call) {
  MapLanes<1, float, T>(call, [](F32 x) {
    const auto fits = hn::Lt(x, Floats(0x1p31F));
    const F32 bounded = hn::Max(hn::IfThenElseZero(fits, x), Floats(-0x1p31F));
    return hn::IfThenElse(hn::RebindMask(kI32, fits), hn::ConvertInRangeTo(kI32, bounded),
                          Ints(INT32_MAX));
  });
}

template <typename From, typename To, bool kIsBool = false>
void Convert(const NoParams& /*params*/, const MapCall& call) {
  const auto* __restrict input = static_cast<const From*>(call.inputs[0]);
  auto* __restrict output = static_cast<To*>(call.output);
  for (size_t i = 0, count = call.count; i < count; ++i) {
    output[i] = static_cast<To>(kIsBool ? input[i] != 0 : input[i]);
  }
}

constexpr hn::Rebind<hwy::float16_t, hn::ScalableTag<float>> kF16;

void HalfToFloat(const NoParams& /*params*/, const MapCall& call) {
  MapBlocks<kLanes, 1, uint16_t, float>(
      call, [](const uint16_t* const* in, float* out) { StoreNarrow(LoadHalves(in[0]), out); });
}

void FloatToHalf(const NoParams& /*params*/, const MapCall& call) {
  MapBlocks<kLanes, 1, float, uint16_t>(call, [](const float* const* in, uint16_t* out) {
    hn::StoreU(hn::BitCast(kNarrow<uint16_t>, hn::DemoteTo(kF16, LoadWide(in[0]))),
               kNarrow<uint16_t>, out);
  });
}

template <auto kFunction>
void OfInt32(const NoParams& /*params*/, const MapCall& call) {
  MapLanes<2, int32_t, int32_t>(call, kFunction);
}

// A double is near enough to any quotient for it to round rightly. The lowest integer over -1
// saturates.
template <bool kFloors>
HWY_INLINE I32 Quotient(I32 a, I32 b) {
  const auto quotient = [](F64 x, F64 y) {
    return kFloors ? hn::Floor(hn::Div(x, y)) : hn::Div(x, y);
  };
  return InDoubles(kI32, quotient, a, b);
}

constexpr auto kSub = [](I32 a, I32 b) { return hn::Sub(a, b); };
constexpr auto kMul = [](I32 a, I32 b) { return hn::Mul(a, b); };
constexpr auto kDiv = [](I32 a, I32 b) { return Quotient<false>(a, b); };
constexpr auto kFloorDiv = [](I32 a, I32 b) {
  return hn::IfThenElse(hn::Eq(b, Ints(-1)), hn::Neg(a), Quotient<true>(a, b));
};
constexpr auto kFloorMod = [](I32 a, I32 b) { return hn::NegMulAdd(kFloorDiv(a, b), b, a); };

constexpr float kQuick = PerVector(2);
constexpr float kDivision = PerVector(12);

}  // namespace

constinit const PlainMapKernels kPlainMapKernels = {
    .select = {{Select<uint8_t>, kQuick},
               {Select<uint16_t>, kQuick},
               {Select<uint32_t>, kQuick},
               {Select<uint64_t>, 2 * kQuick}},
    .repeat = {{Repeat<uint8_t>, kQuick}, {Repeat<uint16_t>, kQuick}, {Repeat<uint32_t>, kQuick}},
    .compare = {.int16 = {Compare<int16_t>, kQuick},
                .int32 = {Compare<int32_t>, kQuick},
                .float32 = {Compare<float>, kQuick}},
    .compare_bytes = {CompareBytes, PerVector(18)},
    .compare_words = {CompareWords, PerVector(8)},
    .from_float = {.int8 = {FromFloat<int8_t>, kQuick},
                   .uint8 = {FromFloat<uint8_t>, kQuick},
                   .int16 = {FromFloat<int16_t>, kQuick},
                   .int32 = {FromFloat<int32_t>, kQuick}},
    .bool_to_float = {Convert<uint8_t, float, true>, kQuick},
    .int32_to_float = {Convert<int32_t, float>, kQuick},
    .half_to_float = {HalfToFloat, kQuick},
    .float_to_half = {FloatToHalf, kQuick},
    .int64_to_int32 = {Convert<int64_t, int32_t>, kQuick},
    .int32_to_int64 = {Convert<int32_t, int64_t>, kQuick},
    .add = {OfInt32<kAdd>, kQuick},
    .sub = {OfInt32<kSub>, kQuick},
    .mul = {OfInt32<kMul>, kQuick},
    .div = {OfInt32<kDiv>, kDivision},
    .floor_div = {OfInt32<kFloorDiv>, kDivision},
    .floor_mod = {OfInt32<kFloorMod>, kDivision},
};

}  // namespace darter::cpu::DARTER_ISA
