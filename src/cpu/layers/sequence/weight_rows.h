#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "cpu/kernels/dots.h"
#include "cpu/schedule/layer.h"
#include "cpu/target.h"

namespace darter::cpu {

// The aligned memory that DotKernels::spread needs.
inline size_t SpreadBytes(int32_t length) { return AlignedSize(size_t{2} * length + 256); }

// A constant matrix that multiplies single vectors, straight from the model's memory.
class WeightRows {
 public:
  // The constant is float32, float16, bytes that are taken as signed, or int4 in rows whose length
  // is a multiple of 8.
  static Result<WeightRows> Create(Target& target, const Value& constant, int32_t length);

  int32_t count() const { return rows_.count; }
  // For integers. Each `absolute` is only a bound.
  std::span<const WeightSums> sums() const { return derived_->sums; }
  // What Multiply takes each element of an int8 vector to be more than it is.
  int32_t offset() const { return offset_; }

  Rows Slice(RowRange range) const {
    return {rows_.first + range.begin * rows_.stride, rows_.stride, range.size(), rows_.length};
  }
  // For int4, the vector comes from DotKernels::spread.
  void Multiply(RowRange range, const void* vector, void* sums) const {
    dots_(Slice(range), vector, sums);
  }

 private:
  void Measure(const DotKernels& kernels, int bits, PackedWeights& derived) const;

  Rows rows_{};
  DotKernels::Dots dots_ = nullptr;
  int32_t offset_ = 0;
  std::shared_ptr<const Buffer> memory_;
  WeightCache::Shared derived_;
};

}  // namespace darter::cpu
