#include "cpu/weight_cache.h"

#include "base/check.h"
#include "cpu/compiler.h"

namespace darter::cpu {
namespace {

constexpr size_t kMargin = 64;

struct OwnedWeights : PackedWeights {
  std::unique_ptr<void, decltype(&std::free)> memory{nullptr, std::free};
};

}  // namespace

std::shared_ptr<WeightCache> NewWeightCache() { return std::make_shared<WeightCache>(); }

Result<WeightCache::Shared> WeightCache::Get(const Key& key, size_t bytes,
                                             const std::function<void(PackedWeights&)>& pack) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = entries_.find(key); found != entries_.end()) return found->second;

  auto weights = std::make_shared<OwnedWeights>();
  weights->memory.reset(std::aligned_alloc(kMargin, (bytes / kMargin + 3) * kMargin));
  if (weights->memory == nullptr) {
    return Fail(StatusCode::kOutOfMemory, "no memory for {} bytes of packed weights", bytes);
  }
  weights->data = static_cast<std::byte*>(weights->memory.get()) + kMargin;
  weights->bytes = bytes;
  pack(*weights);
  if (key.front() >= 0) entries_.emplace(key, weights);
  return Shared(std::move(weights));
}

}  // namespace darter::cpu
