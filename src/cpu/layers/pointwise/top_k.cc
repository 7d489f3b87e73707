// TOPK_V2. A row is dealt into a few times k groups. The k-th largest of their maxima is a bar that
// the results reach and few other elements do, so only those are sorted.

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <span>

#include "cpu/kernels/reduce.h"
#include "cpu/layers/rules.h"
#include "cpu/layers/sequence/items.h"

namespace darter::cpu {
namespace {

constexpr size_t kLeastLength = 64;

// Keys are in the order of the elements, and NaN has the lowest.
template <typename T>
void WriteKeys(const std::byte* row, std::span<int32_t> keys) {
  const auto* const values = reinterpret_cast<const T*>(row);
  std::transform(values, values + keys.size(), keys.begin(), [](T value) -> int32_t {
    if constexpr (std::is_integral_v<T>) {
      return value;
    } else {
      const auto bits = std::bit_cast<int32_t>(value);
      return std::isnan(value) ? INT32_MIN : bits < 0 ? INT32_MIN - bits : bits;
    }
  });
}

// Leaves the best first in `ranks`, each as its key above the complement of its position.
void Rank(const ReduceKernels& kernels, std::span<const int32_t> keys, size_t k, int64_t* ranks) {
  const size_t groups = std::min(keys.size(), 2 * k + 32);
  auto* const maxima = reinterpret_cast<int32_t*>(ranks);
  kernels.maximum.int32.run({keys.size() / groups, groups, groups}, {{keys.data()}, maxima, 1});
  // Halving the range takes no branch that depends on the data.
  int64_t bar = INT32_MIN;
  for (int64_t step = int64_t{1} << 31; step > 0; step /= 2) {
    const auto trial = static_cast<int32_t>(bar + step);
    uint32_t reaching = 0;
    for (size_t i = 0; i < groups; ++i) reaching += maxima[i] >= trial ? 1 : 0;
    bar += reaching >= k ? step : 0;
    if (reaching >= k && reaching <= k + k / 8) break;
  }
  int64_t* end = ranks;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (keys[i] >= bar) *end++ = int64_t{keys[i]} << 32 | ~static_cast<uint32_t>(i);
  }
  if (end > ranks + 2 * k) {
    std::nth_element(ranks, ranks + k, end, std::greater());
    end = ranks + k;
  }
  std::sort(ranks, end, std::greater());
}

}  // namespace

Result<bool> LowerTopK(Lowering& lowering, const StageNode& node) {
  if (node.op->code != OpCode::kTopkV2) return false;
  const Tensor& input = lowering.tensor(node.inputs[0]);
  const Tensor& values = lowering.tensor(node.outputs[0]);
  const Tensor& positions = lowering.tensor(node.outputs[1]);
  const auto write_keys = ByType<void (*)(const std::byte*, std::span<int32_t>)>{
      WriteKeys<int8_t>, WriteKeys<uint8_t>, WriteKeys<int16_t>, WriteKeys<int32_t>,
      WriteKeys<float>}[input.type];
  const size_t length = input.shape.back();
  if (write_keys == nullptr || positions.type != DType::kInt32 || length < kLeastLength) {
    return false;
  }
  const auto run = [&, write_keys, length, &kernels = ReduceKernelsAt(lowering.isa())](
                       int64_t row, int64_t end, std::byte* scratch) {
    const size_t k = values.shape.back();
    const size_t size = BitsOf(input.type) / 8;
    auto* const ranks = reinterpret_cast<int64_t*>(scratch);
    const std::span keys(reinterpret_cast<int32_t*>(ranks + length), length);
    for (; row < end; ++row) {
      const std::byte* const elements = input.raw().data() + row * length * size;
      write_keys(elements, keys);
      Rank(kernels, keys, k, ranks);
      for (size_t i = 0; i < k; ++i) {
        const int32_t position = ~static_cast<int32_t>(ranks[i]);
        static_cast<int32_t*>(positions.data)[row * k + i] = position;
        std::copy_n(elements + position * size, size,
                    static_cast<std::byte*>(values.data) + (row * k + i) * size);
      }
    }
  };
  RETURN_IF_ERROR(EmitItems(lowering, {.reads = {node.inputs[0]}, .writes = node.outputs},
                            {.count = input.elements() / input.shape.back(),
                             .cycles = 2.0 * static_cast<double>(input.elements()),
                             .scratch_bytes = 12 * length,
                             .run = run}));
  return true;
}

}  // namespace darter::cpu
