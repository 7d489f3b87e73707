#include "stage/constant_cache.h"

namespace darter {

std::optional<ConstantCache::Constant> ConstantCache::Find(int64_t constant_id) const {
  const std::scoped_lock lock(mutex_);
  const auto entry = entries_.find(constant_id);
  if (entry == entries_.end()) return std::nullopt;
  Constant constant{.shape = entry->second.shape, .memory = entry->second.memory.lock()};
  if (constant.memory == nullptr) return std::nullopt;
  return constant;
}

void ConstantCache::Insert(int64_t constant_id, const Constant& constant) {
  if (constant_id < 0) return;
  const std::scoped_lock lock(mutex_);
  entries_[constant_id] = {.shape = constant.shape, .memory = constant.memory};
}

}  // namespace darter
