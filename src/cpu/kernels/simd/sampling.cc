#include "cpu/kernels/sampling.h"

#include "cpu/kernels/simd/lanes.h"

namespace darter::cpu::DARTER_ISA {
namespace {

void WidenRange(const float* values, size_t count, float* range) {
  F32 low = hn::Set(kF32, range[0]);
  F32 high = hn::Zero(kF32);
  I32 largest = hn::Zero(kI32);  // As integers, infinities and NaN are above all magnitudes.
  for (size_t i = 0; i < count; i += kLanes) {
    const F32 value =
        i + kLanes <= count ? hn::LoadU(kF32, values + i) : hn::LoadN(kF32, values + i, count - i);
    low = hn::Min(low, value);
    high = hn::Max(high, value);
    largest = hn::Max(largest, hn::BitCast(kI32, hn::Abs(value)));
  }
  range[0] = hn::ReduceMin(kF32, low);
  if (const float top = hn::ReduceMax(kF32, high); top > range[1]) range[1] = top;
  if (hn::ReduceMax(kI32, largest) >= 0x7F800000) range[1] = __builtin_nanf("");
}

void Quantize(const float* values, size_t count, const Sample& sample, float lowest,
              int8_t* output) {
  const F32 inverse = hn::Set(kF32, sample.inverse_scale);
  const F32 zero_point = hn::Set(kF32, static_cast<float>(sample.zero_point));
  const F32 low = hn::Set(kF32, lowest);
  ForEachBlock<4 * kLanes>({values}, count, output, [&](const float* const* in, int8_t* out) {
    const auto round = [&](int i) {
      const F32 scaled = hn::Add(zero_point, hn::Mul(hn::LoadU(kF32, in[0] + i * kLanes), inverse));
      const F32 bounded = hn::Min(AtLeast(low, scaled), hn::Set(kF32, 127));
      // The float just below one half rounds ties away from zero, and nothing else up.
      return hn::ConvertInRangeTo(
          kI32, hn::Add(bounded, hn::CopySignToAbs(hn::Set(kF32, 0.49999997F), bounded)));
    };
    hn::StoreU(PackBytes(round(0), round(1), round(2), round(3)), kI8, out);
  });
}

}  // namespace

constinit const SamplingKernels kSamplingKernels = {.widen_range = WidenRange,
                                                    .quantize = Quantize};

}  // namespace darter::cpu::DARTER_ISA
