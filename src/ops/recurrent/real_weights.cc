#include "ops/recurrent/real_weights.h"

#include "ops/linear/arithmetic.h"
#include "ops/operands.h"

namespace darter::ops {
namespace {

float DiagonalAt(const Tensor& weights, int64_t row) {
  if (weights.type == DType::kFloat32) return static_cast<const float*>(weights.data)[row];
  return static_cast<const int8_t*>(weights.data)[row] * weights.quantization.scale(row);
}

}  // namespace

Status RequireRealWeights(const Tensor& weights, const Shape& shape, const char* role) {
  RETURN_IF_ERROR(RequireShape(weights, shape, role));
  if (weights.type == DType::kFloat32) return {};
  REQUIRE(weights.type == DType::kInt8 || weights.type == DType::kUInt8,
          "{} must be float32, int8 or uint8, not {}", role, weights.type);
  return RequireWeightScales(weights, 0);
}

RealProducts::RealProducts(Workspace& workspace, const OpContext& node, const Routines& routines,
                           int32_t extent, bool asymmetric)
    : node_(node),
      routines_(routines),
      asymmetric_(asymmetric),
      float_sums_(workspace.Take<float>(extent)),
      integer_sums_(workspace.Take<uint32_t>(extent)),
      quantized_(workspace.Take<int8_t>(extent)) {}

void RealProducts::SetVector(std::span<const float> vector) {
  vector_ = vector;
  quantization_.reset();
}

void RealProducts::AddTo(int weights, std::span<float> sums) {
  const Tensor& tensor = node_.input(weights);
  const int64_t rows = std::ssize(sums);
  if (tensor.rank() == 1) {
    for (int64_t i = 0; i < rows; ++i) sums[i] += DiagonalAt(tensor, i) * vector_[i];
    return;
  }
  if (tensor.type == DType::kFloat32) {
    routines_.Multiply(weights, vector_, float_sums_.first(rows));
    for (int64_t i = 0; i < rows; ++i) sums[i] += float_sums_[i];
    return;
  }
  if (!quantization_) quantization_ = routines_.Quantize(vector_, asymmetric_, quantized_.data());
  routines_.Multiply(weights, quantized_.first(vector_.size()), quantization_->zero_point,
                     integer_sums_.first(rows));
  const float vector_scale = quantization_->scale;
  const auto add = [&](const auto& scale) {
    for (int64_t i = 0; i < rows; ++i) {
      sums[i] +=
          static_cast<float>(static_cast<int32_t>(integer_sums_[i])) * (vector_scale * scale(i));
    }
  };
  if (const std::span<const float> scales = tensor.quantization.scales; scales.size() > 1) {
    add([scales](int64_t i) { return scales[i]; });
  } else {
    add([scale = scales[0]](int64_t /*i*/) { return scale; });
  }
}

void RealProducts::AddInputTo(int weights, int64_t row, std::span<float> sums) {
  const auto* products = static_cast<const float*>(routines_.InputProducts(weights));
  if (products == nullptr) return AddTo(weights, sums);
  for (size_t i = 0; i < sums.size(); ++i) sums[i] += products[row * sums.size() + i];
}

}  // namespace darter::ops
