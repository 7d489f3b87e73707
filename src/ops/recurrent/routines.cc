#include "ops/recurrent/routines.h"

#include <algorithm>

#include "ops/elementwise/fixed_math.h"
#include "ops/linear/float_activation.h"
#include "ops/linear/products.h"

namespace darter::ops {

void Routines::Multiply(int matrix, std::span<const float> vector, std::span<float> sums) const {
  std::ranges::fill(sums, 0.0F);
  const Products products{vector.data(), node_.input(matrix).flat<float>().data()};
  products.AddDots(0, 0, std::ssize(vector), std::ssize(vector), sums);
}

void Routines::Multiply(int matrix, std::span<const int8_t> vector, int32_t zero_point,
                        std::span<uint32_t> sums) const {
  std::ranges::fill(sums, 0U);
  const Products products{vector.data(), static_cast<const int8_t*>(node_.input(matrix).data),
                          zero_point};
  products.AddDots(0, 0, std::ssize(vector), std::ssize(vector), sums);
}

DynamicQuantization Routines::Quantize(std::span<const float> values, bool asymmetric,
                                       int8_t* quantized) const {
  return QuantizeDynamically(values, asymmetric, quantized);
}

void Routines::Activate(Activation activation, std::span<float> values) const {
  ops::Activate(activation, values);
}

void Routines::Rescale(Multiplier multiplier, std::span<int32_t> values) const {
  for (int32_t& value : values) value = darter::Rescale(value, multiplier);
}

void LstmRoutines::Logistic(std::span<float> values) const {
  for (float& value : values) value = Sigmoid(value);
}

void LstmRoutines::LogisticQ15(int integer_bits, std::span<int16_t> values) const {
  for (int16_t& value : values) value = ops::LogisticQ15(value, integer_bits);
}

void LstmRoutines::TanhQ15(int integer_bits, std::span<int16_t> values) const {
  for (int16_t& value : values) value = ops::TanhQ15(value, integer_bits);
}

}  // namespace darter::ops
