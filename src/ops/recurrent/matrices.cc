#include "ops/recurrent/matrices.h"

#include <algorithm>

#include "ops/linear/products.h"

namespace darter::ops {

void ReferenceMatrices::Multiply(int matrix, std::span<const float> vector,
                                 std::span<float> sums) const {
  std::ranges::fill(sums, 0.0F);
  const Products products{vector.data(), node_.input(matrix).flat<float>().data()};
  products.AddDots(0, 0, std::ssize(vector), std::ssize(vector), sums);
}

void ReferenceMatrices::Multiply(int matrix, std::span<const int8_t> vector, int32_t zero_point,
                                 std::span<uint32_t> sums) const {
  std::ranges::fill(sums, 0U);
  const Products products{vector.data(), static_cast<const int8_t*>(node_.input(matrix).data),
                          zero_point};
  products.AddDots(0, 0, std::ssize(vector), std::ssize(vector), sums);
}

}  // namespace darter::ops
