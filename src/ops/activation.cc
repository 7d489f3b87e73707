#include "ops/activation.h"

#include <cmath>
#include <limits>

#include "base/check.h"

namespace darter::ops {
namespace {

template <typename T>
constexpr Bounds<int32_t> kRangeOf = {std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};

}  // namespace

Result<Bounds<float>> FloatBounds(Activation activation) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  switch (activation) {
    case Activation::kNone:
      return Bounds<float>{-kInfinity, kInfinity};
    case Activation::kRelu:
      return Bounds<float>{0, kInfinity};
    case Activation::kReluN1To1:
      return Bounds<float>{-1, 1};
    case Activation::kRelu6:
      return Bounds<float>{0, 6};
    default:
      return Unsupported("fused activation {} is not a clamp", static_cast<int>(activation));
  }
}

Result<Bounds<int32_t>> QuantizedBounds(Activation activation, const Tensor& output) {
  RETURN_IF_ERROR(RequirePerTensorQuantization(output, "the output"));
  ASSIGN_OR_RETURN(const Bounds<float> real, FloatBounds(activation));
  const auto quantize = [&](float value) {
    const double steps = std::round(value / output.quantization.scale());
    return static_cast<int32_t>(
        StoredRange(output.type).Clamp(steps + output.quantization.zero_point()));
  };
  return Bounds<int32_t>{quantize(real.low), quantize(real.high)};
}

Bounds<int32_t> StoredRange(DType type) {
  switch (type) {
    case DType::kInt2:
      return {-2, 1};
    case DType::kInt4:
      return {-8, 7};
    case DType::kUInt4:
      return {0, 15};
    case DType::kInt8:
      return kRangeOf<int8_t>;
    case DType::kUInt8:
      return kRangeOf<uint8_t>;
    case DType::kInt16:
      return kRangeOf<int16_t>;
    case DType::kUInt16:
      return kRangeOf<uint16_t>;
    default:
      return kRangeOf<int32_t>;
  }
}

Status RequirePerTensorQuantization(const Tensor& tensor, const char* role) {
  const Quantization& quantization = tensor.quantization;
  REQUIRE(quantization.scales.size() == 1, "{} is {} and must have one scale, not {}", role,
          tensor.type, quantization.scales.size());
  REQUIRE(std::isfinite(quantization.scale()) && quantization.scale() > 0,
          "the scale of {} must be positive and finite, not {}", role, quantization.scale());
  const int64_t zero_point = quantization.zero_points[0];
  REQUIRE(StoredRange(tensor.type).Clamp(zero_point) == zero_point,
          "the zero point of {} is {}, which {} cannot hold", role, zero_point, tensor.type);
  return {};
}

}  // namespace darter::ops
