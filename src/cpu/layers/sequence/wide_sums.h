#pragma once

#include <cstddef>
#include <cstdint>

#include "ops/linear/layer.h"

namespace darter::cpu {

// Turns the 64-bit `sum(index)` of each of `pixels` times `channels` outputs into its stored value.
template <typename Sum>
void FinishWideSums(const ops::Arithmetic& arithmetic, const Tensor* bias, int64_t pixels,
                    int32_t channels, const Sum& sum, DType type, std::byte* output) {
  Tensor stored{.type = type, .data = output};
  ops::Layer layer(arithmetic, {stored, stored, bias, stored}, nullptr);
  for (int64_t pixel = 0; pixel < pixels; ++pixel) {
    layer.Emit<int64_t>({0, channels}, [&](int64_t first, std::span<int64_t> sums) {
      for (int64_t i = 0; i < std::ssize(sums); ++i) sums[i] = sum(pixel * channels + first + i);
    });
  }
}

}  // namespace darter::cpu
