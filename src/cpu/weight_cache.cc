#include "cpu/weight_cache.h"

#include "base/check.h"
#include "cpu/compiler.h"
#include "stage/buffer.h"

namespace darter::cpu {
namespace {

constexpr size_t kMargin = 64;

struct OwnedWeights : PackedWeights {
  Buffer memory;  // For those that do not stay.
};

}  // namespace

std::shared_ptr<WeightCache> NewWeightCache() { return std::make_shared<WeightCache>(); }

Result<WeightCache::Shared> WeightCache::Get(const Key& key, size_t bytes,
                                             const std::function<void(PackedWeights&)>& pack) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = entries_.find(key); found != entries_.end()) return found->second;

  auto weights = std::make_shared<OwnedWeights>();
  const bool stays = key.front() >= 0;
  const size_t size = AlignedSize(bytes) + 2 * kMargin;
  const bool in_pages = stays && !kSanitized;  // A sanitizer guards only the heap.
  RETURN_IF_ERROR(CheckAllocation(size));
  if (!in_pages) {
    ASSIGN_OR_RETURN(weights->memory, Buffer::Uninitialized(size));
  }
  std::byte* const memory = in_pages ? pages_.Allocate(size) : weights->memory.data();
  if (memory == nullptr) {
    return Fail(StatusCode::kOutOfMemory, "no memory for {} bytes of packed weights", bytes);
  }
  weights->data = memory + kMargin;
  weights->bytes = bytes;
  pack(*weights);
  if (stays) entries_.emplace(key, weights);
  return Shared(std::move(weights));
}

int32_t WeightCache::Settle(const Key& key, const std::function<int32_t()>& choose) {
  if (key.front() < 0) return choose();
  const std::scoped_lock lock(mutex_);
  const auto [choice, is_new] = choices_.try_emplace(key);
  if (is_new) choice->second = choose();
  return choice->second;
}

size_t WeightCache::packings() const {
  const std::scoped_lock lock(mutex_);
  return entries_.size();
}

void WeightCache::Trim() {
  const std::scoped_lock lock(mutex_);
  pages_.Trim();
}

}  // namespace darter::cpu
