#pragma once

// Folding elements into a tensor, for scatters and window reductions.

#include <cstdint>

#include "darter/operator.h"
#include "ops/layout/walk.h"

namespace darter::ops {

// Integers wrap around, and NaN wins a minimum or maximum. For bools, kAdd and kMaximum are "or",
// and kMultiply and kMinimum are "and".
enum class Combination : uint8_t {
  kKeep,
  kReplace,
  kAdd,
  kMultiply,
  kMinimum,
  kMaximum,
  kAll,
  kAny
};

inline constexpr TypeSet kCombinableTypes = {
    DType::kFloat32, DType::kFloat16, DType::kBFloat16, DType::kFloat64, DType::kInt8,
    DType::kInt16,   DType::kInt32,   DType::kInt64,    DType::kUInt8,   DType::kUInt16,
    DType::kUInt32,  DType::kUInt64,  DType::kBool};

// Combines elements of one tensor into those of another of the same, combinable type.
class Accumulator {
 public:
  Accumulator(Combination combination, const Tensor& from, Tensor& to);

  // Both go in order, so several steps may have one target.
  void Run(int64_t from_offset, int64_t to_offset, Walk::Loop loop) const {
    run_(from_, from_offset, to_, to_offset, loop);
  }
  void Run(Walk walk) const;

 private:
  const void* from_;
  void* to_;
  void (*run_)(const void*, int64_t, void*, int64_t, Walk::Loop) = nullptr;
};

}  // namespace darter::ops
