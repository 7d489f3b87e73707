#include "cpu/kernels/plain_map.h"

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
void Compare(const Orderings& accepted, const MapCall& call) {
  const auto flag = [](bool value) { return Ints(value ? 1 : 0); };
  const I32 otherwise = flag(accepted.unordered);
  const I32 less = flag(accepted.less != accepted.unordered);
  const I32 equal = flag(accepted.equal != accepted.unordered);
  const I32 greater = flag(accepted.greater != accepted.unordered);
  MapBlocks<4 * kLanes, 2, T, int8_t>(call, [&](const T* const* in, int8_t* out) {
    const auto results = [&](int i) DARTER_INLINE_LAMBDA {
      const auto a = LoadWide(in[0] + i * kLanes);
      const auto b = LoadWide(in[1] + i * kLanes);
      const auto where = [](auto mask, I32 change) {
        return hn::IfThenElseZero(hn::RebindMask(kI32, mask), change);
      };
      return hn::Xor(otherwise, hn::Or3(where(hn::Lt(a, b), less), where(hn::Eq(a, b), equal),
                                        where(hn::Gt(a, b), greater)));
    };
    hn::StoreU(PackBytes(results(0), results(1), results(2), results(3)), kI8, out);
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
  constexpr hn::ScalableTag<double> kF64;
  const auto half = [](auto dividend, auto divisor) {
    const auto quotient = hn::Div(dividend, divisor);
    return hn::DemoteTo(hn::Half<hn::ScalableTag<int32_t>>(),
                        kFloors ? hn::Floor(quotient) : quotient);
  };
  return hn::Combine(kI32, half(hn::PromoteUpperTo(kF64, a), hn::PromoteUpperTo(kF64, b)),
                     half(hn::PromoteLowerTo(kF64, a), hn::PromoteLowerTo(kF64, b)));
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
    .compare = {.int32 = {Compare<int32_t>, kQuick}, .float32 = {Compare<float>, kQuick}},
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
