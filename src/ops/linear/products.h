#pragma once

// The inner loops of every reference kernel that multiplies an input by weights.

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

namespace darter::ops {

// Operands are named by their offsets. Each sum takes its terms one by one and in order, so a float
// result does not depend on how a kernel cuts its work. `Weights` is a pointer or a SubByteView.
template <typename Input, typename Weights>
struct Products {
  // Unsigned for 8-bit inputs, so that overflow wraps as it does in vector instructions.
  using Sum = std::conditional_t<std::is_same_v<Input, float>, float,
                                 std::conditional_t<sizeof(Input) == 1, uint32_t, int64_t>>;

  const Input* input;
  Weights weights;
  int32_t input_zero_point = 0;
  int32_t weights_zero_point = 0;

  // Inlined even when optimizing for size, as firmware does.
  [[gnu::always_inline]] Sum operator()(ptrdiff_t input_at, ptrdiff_t weight_at) const {
    if constexpr (std::is_same_v<Input, float>) {
      return input[input_at] * static_cast<float>(weights[weight_at]);
    } else {
      return static_cast<Sum>(static_cast<int16_t>(input[input_at] - input_zero_point) *
                              static_cast<int16_t>(weights[weight_at] - weights_zero_point));
    }
  }

  // To each sum, the dot product of `depth` inputs and a row of weights; rows are `stride` apart.
  void AddDots(ptrdiff_t input_at, ptrdiff_t weight_at, ptrdiff_t stride, ptrdiff_t depth,
               std::span<Sum> sums) const {
    size_t row = 0;
    if constexpr (std::is_same_v<Sum, float>) {
      // Four rows at once hide the latency of float addition.
      for (; row + 4 <= sums.size(); row += 4, weight_at += 4 * stride) {
        float four[4] = {sums[row], sums[row + 1], sums[row + 2], sums[row + 3]};
        for (ptrdiff_t i = 0; i < depth; ++i) {
          for (int j = 0; j < 4; ++j) four[j] += (*this)(input_at + i, weight_at + j * stride + i);
        }
        for (int j = 0; j < 4; ++j) sums[row + j] = four[j];
      }
    }
    for (; row < sums.size(); ++row, weight_at += stride) {
      Sum sum = sums[row];
      for (ptrdiff_t i = 0; i < depth; ++i) sum += (*this)(input_at + i, weight_at + i);
      sums[row] = sum;
    }
  }

  // To consecutive sums, one input times consecutive weights.
  void AddScaled(ptrdiff_t input_at, ptrdiff_t weight_at, std::span<Sum> sums) const {
    const Products local = *this;
    for (Sum& sum : sums) sum += local(input_at, weight_at++);
  }

  // To consecutive sums, consecutive inputs times consecutive weights.
  void AddPairs(ptrdiff_t input_at, ptrdiff_t weight_at, std::span<Sum> sums) const {
    const Products local = *this;
    for (Sum& sum : sums) sum += local(input_at++, weight_at++);
  }
};

template <typename Input, typename Weights>
Products(const Input*, Weights, int32_t = 0, int32_t = 0) -> Products<Input, Weights>;

}  // namespace darter::ops
