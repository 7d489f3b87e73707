#include "ops/linear/layer.h"

namespace darter::ops {
namespace {

template <typename T>
T BiasAt(const Tensor* bias, int64_t channel) {
  return bias != nullptr ? static_cast<const T*>(bias->data)[channel] : T{0};
}

}  // namespace

const float* Layer::Widen(std::span<const Float16> sample) {
  auto* widened = reinterpret_cast<float*>(scratch_);
  for (size_t i = 0; i < sample.size(); ++i) widened[i] = static_cast<float>(sample[i]);
  return widened;
}

template <typename Value>
void Layer::StoreIntegers(int64_t count, const Value& value) {
  const Bounds<int32_t> bounds = arithmetic_.bounds;
  const int64_t zero_point = arithmetic_.output_zero_point;
  const auto store = [&]<typename T>(T* output) {
    for (int64_t i = 0; i < count; ++i) {
      output[i] = static_cast<T>(bounds.Clamp(value(i) + zero_point));
    }
  };
  if (operands_.output.type == DType::kInt16) {
    store(static_cast<int16_t*>(operands_.output.data) + written_);
  } else {
    store(static_cast<uint8_t*>(operands_.output.data) + written_);
  }
}

void Layer::Start(int64_t channel, std::span<float> sums) const {
  const Tensor* bias = operands_.bias;
  const bool half_bias = bias != nullptr && bias->type == DType::kFloat16;
  for (float& sum : sums) {
    sum = half_bias ? static_cast<float>(bias->flat<Float16>()[channel])
                    : BiasAt<float>(bias, channel);
    ++channel;
  }
}

void Layer::Store(int64_t /*channel*/, std::span<const float> sums) {
  const auto store = [&]<typename T>(T* output) {
    for (const float sum : sums) *output++ = T(arithmetic_.float_bounds.Clamp(sum));
  };
  if (arithmetic_.scheme == Scheme::kFloat16) {
    store(static_cast<Float16*>(operands_.output.data) + written_);
  } else {
    store(static_cast<float*>(operands_.output.data) + written_);
  }
}

void Layer::Store(int64_t channel, std::span<const uint32_t> sums) {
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
    StoreIntegers(std::ssize(sums), [&](int64_t i) {
      const uint32_t total = sums[i] + BiasAt<uint32_t>(operands_.bias, channel + i);
      return Rescale(static_cast<int32_t>(total), arithmetic_.multiplier(channel + i));
    });
  }
}

void Layer::Store(int64_t channel, std::span<const int64_t> sums) {
  if (arithmetic_.scheme == Scheme::kWideInteger) {
    constexpr Bounds<int64_t> kAddable = {-(int64_t{1} << 61), int64_t{1} << 61};
    StoreIntegers(std::ssize(sums), [&](int64_t i) {
      const int64_t bias = kAddable.Clamp(BiasAt<int64_t>(operands_.bias, channel + i));
      return RescaleWide(sums[i] + bias, arithmetic_.multiplier(channel + i));
    });
    return;
  }
  // A model that asks for 32-bit sums gets their rounding, but not their overflow.
  StoreIntegers(std::ssize(sums), [&](int64_t i) {
    const int64_t total = sums[i] + BiasAt<int32_t>(operands_.bias, channel + i);
    const auto narrow = static_cast<int32_t>(total);
    const Multiplier multiplier = arithmetic_.multiplier(channel + i);
    return narrow == total ? Rescale(narrow, multiplier) : RescaleWide(total, multiplier);
  });
}

}  // namespace darter::ops
