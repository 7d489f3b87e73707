#include "stage/block_pool.h"

#include <algorithm>
#include <bit>

#include "base/check.h"

namespace darter {

Result<BlockRef> BlockPool::Take(size_t bytes) {
  const size_t size = std::bit_ceil(std::max(bytes, kAlignment));
  Block*& free_list = free_lists_[std::countr_zero(size)];
  if (free_list != nullptr) return BlockRef(std::exchange(free_list, free_list->next_free));
  ASSIGN_OR_RETURN(Buffer memory, Buffer::Uninitialized(size));
  bytes_ += size;
  blocks_.push_back({.memory = std::move(memory), .free_list = &free_list});
  return BlockRef(&blocks_.back());
}

}  // namespace darter
