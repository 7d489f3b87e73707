#include "ops/linear/layer.h"

#include <utility>

namespace darter::ops {
namespace {

template <typename T>
T BiasAt(const Tensor* bias, int64_t channel) {
  return bias != nullptr ? static_cast<const T*>(bias->data)[channel] : T{0};
}

ScaleRatio RatioOf(const LinearOperands& operands) {
  return {operands.input.quantization.scale(), operands.output.quantization.scale()};
}

}  // namespace

Layer::Layer(const Arithmetic& arithmetic, const LinearOperands& operands, int8_t* scratch)
    : arithmetic_(arithmetic), operands_(operands), scratch_(scratch) {
  if (arithmetic.scheme == Scheme::kInteger && arithmetic.multipliers.empty()) {
    ratio_ = RatioOf(operands);
  }
}

bool Layer::CanDeriveMultipliers(const Arithmetic& arithmetic, const LinearOperands& operands) {
  if (operands.input.type != DType::kInt8 || arithmetic.multipliers.size() < 2) return false;
  const ScaleRatio ratio = RatioOf(operands);
  const float* scale = operands.weights.quantization.scales.data();
  return std::ranges::all_of(arithmetic.multipliers, [&](Multiplier wanted) {
    const Multiplier derived = ratio.Times(*scale++);
    return derived.mantissa == wanted.mantissa && derived.exponent == wanted.exponent;
  });
}

const float* Layer::Widen(std::span<const Float16> sample) {
  auto* widened = reinterpret_cast<float*>(scratch_);
  for (size_t i = 0; i < sample.size(); ++i) widened[i] = static_cast<float>(sample[i]);
  return widened;
}

template <typename Sum, typename Scaler>
void Layer::StoreIntegers(std::span<const Sum> sums, Scaler scale_next) {
  const int32_t zero_point = arithmetic_.output_zero_point;
  const int32_t low = arithmetic_.bounds.low - zero_point;
  const int32_t high = arithmetic_.bounds.high - zero_point;
  const auto store = [&]<typename T>(T* output) {
    for (const Sum sum : sums) {
      *output++ = static_cast<T>(std::min(std::max(scale_next(sum), low), high) + zero_point);
    }
  };
  if (operands_.output.type == DType::kInt16) {
    store(static_cast<int16_t*>(operands_.output.data) + written_);
  } else {
    store(static_cast<uint8_t*>(operands_.output.data) + written_);
  }
}

void Layer::Start(int32_t channel, std::span<float> sums) const {
  const Tensor* bias = operands_.bias;
  const bool half_bias = bias != nullptr && bias->type == DType::kFloat16;
  for (float& sum : sums) {
    sum = half_bias ? static_cast<float>(bias->flat<Float16>()[channel])
                    : BiasAt<float>(bias, channel);
    ++channel;
  }
}

void Layer::Start(int32_t channel, std::span<uint32_t> sums) const {
  // One loop for both cases, which no compiler turns into a small C library's slow memset.
  static constexpr uint32_t kZero = 0;
  const bool biased = arithmetic_.scheme == Scheme::kInteger && operands_.bias != nullptr;
  const uint32_t* bias =
      biased ? static_cast<const uint32_t*>(operands_.bias->data) + channel : &kZero;
  for (uint32_t& sum : sums) {
    sum = *bias;
    bias += biased ? 1 : 0;
  }
}

void Layer::Store(int32_t /*channel*/, std::span<const float> sums) {
  const auto store = [&]<typename T>(T* output) {
    for (const float sum : sums) *output++ = T(arithmetic_.float_bounds.Clamp(sum));
  };
  if (arithmetic_.scheme == Scheme::kFloat16) {
    store(static_cast<Float16*>(operands_.output.data) + written_);
  } else {
    store(static_cast<float*>(operands_.output.data) + written_);
  }
}

void Layer::Store(int32_t channel, std::span<const uint32_t> sums) {
  if (arithmetic_.scheme == Scheme::kRawInteger) {
    CopyBytes(static_cast<int32_t*>(operands_.output.data) + written_, sums.data(),
              sums.size_bytes());
  } else if (arithmetic_.scheme == Scheme::kDynamicRange) {
    float* output = static_cast<float*>(operands_.output.data) + written_;
    for (const uint32_t sum : sums) {
      const float scale = sample_scale_ * operands_.weights.quantization.scale(channel);
      const float product = static_cast<float>(static_cast<int32_t>(sum)) * scale;
      *output++ =
          arithmetic_.float_bounds.Clamp(product + BiasAt<float>(operands_.bias, channel++));
    }
  } else {
    StoreRescaled(channel, sums);
  }
}

[[gnu::flatten]] void Layer::StoreRescaled(int32_t channel, std::span<const uint32_t> sums) {
  if (arithmetic_.multipliers.empty()) {
    const float* next = operands_.weights.quantization.scales.data() + channel;
    StoreIntegers(sums, [next, ratio = ratio_](uint32_t sum) mutable {
      return Rescale(static_cast<int32_t>(sum), ratio.Times(*next++));
    });
    return;
  }
  const size_t step = arithmetic_.multipliers.size() > 1 ? 1 : 0;
  const Multiplier* next = arithmetic_.multipliers.data() + channel * step;
  StoreIntegers(sums, [next, step](uint32_t sum) mutable {
    return Rescale(static_cast<int32_t>(sum), *std::exchange(next, next + step));
  });
}

void Layer::Store(int32_t channel, std::span<const int64_t> sums) {
  StoreIntegers(sums, [this, next = channel](int64_t sum) mutable {
    const int32_t at = next++;
    const Multiplier multiplier = arithmetic_.multiplier(at);
    if (arithmetic_.scheme == Scheme::kWideInteger) {
      constexpr Bounds<int64_t> kAddable = {-(int64_t{1} << 61), int64_t{1} << 61};
      return RescaleWide(sum + kAddable.Clamp(BiasAt<int64_t>(operands_.bias, at)), multiplier);
    }
    // A model that asks for 32-bit sums gets their rounding, but not their overflow.
    const int64_t total = sum + BiasAt<int32_t>(operands_.bias, at);
    const auto narrow = static_cast<int32_t>(total);
    return narrow == total ? Rescale(narrow, multiplier) : RescaleWide(total, multiplier);
  });
}

}  // namespace darter::ops
