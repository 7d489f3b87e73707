#include "cpu/layers/sequence/weight_rows.h"

#include <cstring>
#include <vector>

#include "base/check.h"

namespace darter::cpu {
namespace {

// What is derived begins with whether the weights lack -128.
constexpr size_t kCopyOffset = 64;

}  // namespace

Result<WeightRows> WeightRows::Create(Target& target, const Value& constant, int32_t length) {
  const DotKernels& kernels = DotKernelsAt(target.isa);
  const Tensor& tensor = constant.tensor;
  const int bits = BitsOf(tensor.type);
  WeightRows matrix;
  matrix.rows_ = {tensor.raw().data(), int64_t{length} * bits / 8,
                  static_cast<int32_t>(tensor.elements() / length), length};
  matrix.memory_ = constant.memory;
  matrix.dots_ = bits == 32   ? kernels.floats
                 : bits == 16 ? kernels.halves
                 : bits == 8  ? kernels.bytes
                              : kernels.nibbles;
  matrix.offset_ = bits == 8 ? kernels.byte_offset : 0;

  // Rows that are shorter than a load are copied to where the memory before them can be read.
  const bool copied = bits >= 8 && length < kernels.lanes * (bits == 8 ? 4 : 1);
  if (!copied && bits > 8) return matrix;
  const auto derive = [&](PackedWeights& derived) {
    if (copied) {
      std::memcpy(derived.data + kCopyOffset, tensor.data, tensor.bytes);
      matrix.rows_.first = derived.data + kCopyOffset;
    }
    if (bits <= 8) matrix.Measure(kernels, bits, derived);
  };
  ASSIGN_OR_RETURN(
      matrix.derived_,
      target.weights->Get({constant.constant_id, 'R', static_cast<int64_t>(target.isa), length},
                          kCopyOffset + (copied ? tensor.bytes : 0), derive));
  if (copied) matrix.rows_.first = matrix.derived_->data + kCopyOffset;
  if (bits == 8 && matrix.derived_->data[0] != std::byte{0}) matrix.dots_ = kernels.symmetric_bytes;
  return matrix;
}

void WeightRows::Measure(const DotKernels& kernels, int bits, PackedWeights& derived) const {
  const std::vector<int8_t> ones(rows_.length, static_cast<int8_t>(1 - offset_));
  struct alignas(kAlignment) Line {
    std::byte bytes[kAlignment];
  };
  std::vector<Line> spread;
  if (bits == 4) {
    spread.resize(SpreadBytes(rows_.length) / sizeof(Line));
    kernels.for_nibbles.spread(ones.data(), ones.size(), spread.data());
  }
  std::vector<int32_t> sums(rows_.count);
  dots_(rows_, bits == 4 ? static_cast<const void*>(spread.data()) : ones.data(), sums.data());
  derived.sums.reserve(sums.size());
  for (const int32_t sum : sums) derived.sums.push_back({sum, int64_t{rows_.length} << (bits - 1)});
  const bool symmetric =
      bits == 8 && std::memchr(rows_.first, 0x80, rows_.count * rows_.stride) == nullptr;
  derived.data[0] = static_cast<std::byte>(symmetric);
}

}  // namespace darter::cpu
