#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "cpu/kernels/gemm.h"
#include "cpu/kernels/rounds.h"
#include "cpu/weight_pages.h"
#include "darter/status.h"

namespace darter::cpu {

// Of the integer weights of one output channel, less their zero point.
struct WeightSums {
  int64_t plain = 0;
  int64_t absolute = 0;

  void Add(int32_t weight) {
    plain += weight;
    absolute += std::abs(weight);
  }
};

// Groups of weights that a panel multiplies after its segments.
struct Remainders {
  std::vector<WordPlace> places;
  std::vector<int8_t> weights;
};

// A constant, laid out for a kernel.
struct PackedWeights {
  std::byte* data = nullptr;  // 64-byte aligned, with 64 readable bytes before and after.
  size_t bytes = 0;
  std::vector<WeightSums> sums{};
  std::vector<Remainders> remainders{};  // By panel, if there are any.
  std::vector<RoundLimits> limits{};
};

// One copy of each packing of each constant, for all the interpreters of a model.
class WeightCache {
 public:
  // The constant's id, then whatever else decides the packing. With a negative id nothing is kept.
  using Key = std::vector<int64_t>;
  using Shared = std::shared_ptr<const PackedWeights>;

  // If `key` is new, calls `pack` to fill `bytes` of uninitialized memory.
  Result<Shared> Get(const Key& key, size_t bytes, const std::function<void(PackedWeights&)>& pack);

  // What `choose` gave the first time that `key` was met, so that a resize keeps to one packing.
  int32_t Settle(const Key& key, const std::function<int32_t()>& choose);

  size_t packings() const;

  // After a run of calls to Get.
  void Trim();

 private:
  mutable std::mutex mutex_;
  WeightPages pages_;
  std::map<Key, Shared> entries_;
  std::map<Key, int32_t> choices_;
};

}  // namespace darter::cpu
