#include "cpu/kernels/simd/tile.h"

#include "cpu/kernels/simd/rescale.h"

namespace darter::cpu::DARTER_ISA {
namespace {

// The sums of one vector of channels, and where their results go.
struct Column {
  const int32_t* sums;
  ptrdiff_t sums_stride;
  int pixels;
  const int32_t* fields;
  TileOutput output;

  template <typename D>
  HWY_INLINE hn::Vec<D> Field(D d, int field) const {
    return LoadBytes(d, fields + field * kLanes);
  }

  // Stores `result(sum, pixel)`, which is a vector of kLanes elements.
  template <typename Result>
  HWY_INLINE void Store(const Result& result) const {
    using Vector = decltype(result(hn::Zero(kI32), 0));
    using Element = hn::TFromV<Vector>;
    const auto store = [&](int p, Element* to) __attribute__((always_inline)) {
      hn::StoreU(result(hn::Load(kI32, sums + p * sums_stride), p), hn::DFromV<Vector>(), to);
    };
    if (output.channels >= kLanes) [[likely]] {
      DARTER_ROLLED
      for (int p = 0; p < pixels; ++p) {
        store(p, reinterpret_cast<Element*>(output.first + p * output.stride));
      }
      return;
    }
    for (int p = 0; p < pixels; ++p) {
      Element elements[kLanes];
      store(p, elements);
      CopyFromArray(elements, output.channels * sizeof(Element), output.first + p * output.stride);
    }
  }

  // The same for integers that still lack the zero point and the clamp.
  template <typename Scaled>
  HWY_INLINE void StoreIntegers(const Epilogue& epilogue, const Scaled& scaled) const {
    const I32 zero_point = hn::Set(kI32, epilogue.zero_point);
    const I32 low = hn::Set(kI32, static_cast<int32_t>(epilogue.low) - epilogue.zero_point);
    const I32 high = hn::Set(kI32, static_cast<int32_t>(epilogue.high) - epilogue.zero_point);
    const auto value = [&](I32 sum) {
      return hn::Add(hn::Min(hn::Max(scaled(sum), low), high), zero_point);
    };
    constexpr hn::Rebind<int16_t, hn::ScalableTag<int32_t>> kShorts;
    constexpr hn::Rebind<int8_t, hn::ScalableTag<int32_t>> kBytes;
    if (epilogue.output_bytes == 2)
      return Store([&](I32 sum, int) { return hn::DemoteTo(kShorts, value(sum)); });
    const auto flip = hn::Set(kBytes, epilogue.flip);
    Store([&](I32 sum, int) { return hn::Xor(hn::DemoteTo(kBytes, value(sum)), flip); });
  }
};

HWY_INLINE void RescaleAny(const Column& column, const Epilogue& epilogue) {
  column.StoreIntegers(epilogue, VectorMultiplier(column.Field(kI32, IntegerField::kMultiplier),
                                                  column.Field(kI32, IntegerField::kLeft),
                                                  column.Field(kI32, IntegerField::kRight)));
}

HWY_INLINE void RescaleWide(const Column& column, const Epilogue& epilogue) {
  constexpr hn::ScalableTag<double> kF64;
  const auto half = [&](auto sums, int which) {
    const auto scaled = hn::MulAdd(sums, column.Field(kF64, WideField::kScale + which),
                                   column.Field(kF64, WideField::kOffset + which));
    return hn::DemoteTo(hn::Half<hn::ScalableTag<int32_t>>(), hn::Floor(scaled));
  };
  column.StoreIntegers(epilogue, [&](I32 sum) {
    return hn::Combine(kI32, half(hn::PromoteUpperTo(kF64, sum), 1),
                       half(hn::PromoteLowerTo(kF64, sum), 0));
  });
}

HWY_INLINE void Dequantize(const Column& column, const Epilogue& epilogue) {
  column.Store([dequantize = Dequantizer(epilogue, column.fields), samples = column.output.samples](
                   I32 sum, int p) { return dequantize(sum, samples.first[p * samples.step]); });
}

HWY_INLINE void Words(const Column& column, const Epilogue& /*epilogue*/) {
  column.Store([](I32 sum, int) { return sum; });
}

// One function for each kind, so that none pays for the registers of the others.
template <void (*kFinish)(const Column&, const Epilogue&)>
HWY_NOINLINE void FinishColumns(const int32_t* sums, int pixels, int vectors,
                                const Epilogue& epilogue, const int32_t* fields,
                                const TileOutput& output) {
  Column column{sums, ptrdiff_t{vectors} * kLanes, pixels, fields, output};
  for (int v = 0; v < vectors && column.output.channels > 0; ++v) {
    kFinish(column, epilogue);
    column.sums += kLanes;
    column.fields += kFieldWords<I32>;
    column.output.first += kLanes * epilogue.output_bytes;
    column.output.channels -= kLanes;
  }
}

}  // namespace

void CopyTile(const std::byte* tile, int pixels, size_t tile_bytes, size_t bytes, std::byte* output,
              ptrdiff_t stride) {
  for (int p = 0; p < pixels; ++p) {
    CopyShort<4 * kVectorBytes>(tile + p * tile_bytes, bytes, output + p * stride);
  }
}

void FinishAnySums(const int32_t* sums, int pixels, int vectors, const Epilogue& epilogue,
                   const int32_t* fields, const TileOutput& output) {
  using enum Epilogue::Kind;
  const auto finish = epilogue.kind == kDequantize    ? FinishColumns<Dequantize>
                      : epilogue.kind == kRescaleWide ? FinishColumns<RescaleWide>
                      : epilogue.kind == kRescaleAny  ? FinishColumns<RescaleAny>
                                                      : FinishColumns<Words>;
  finish(sums, pixels, vectors, epilogue, fields, output);
}

}  // namespace darter::cpu::DARTER_ISA
