#include "stage/slot.h"

#include <algorithm>

#include "base/check.h"

namespace darter {

Result<std::byte*> Home::Fit(size_t bytes) {
  if (!bound.empty()) {
    REQUIRE(bytes <= bound.size(), "a tensor of {} bytes does not fit the {} bytes bound to it",
            bytes, bound.size());
    return bound.data();
  }
  if (owned.data() == nullptr || bytes > owned.size()) {
    ASSIGN_OR_RETURN(owned, Buffer::Zeroed(bytes));
  }
  return owned.data();
}

Status Slot::Place(BlockPool& pool, Slot* donor) {
  block = {};
  if (home != nullptr && (!home->overlaps || (donor != nullptr && donor == home->twin))) {
    ASSIGN_OR_RETURN(data, home->Fit(bytes));
    return {};
  }
  if (donor != nullptr && donor->block.writable()) {
    block = std::move(donor->block);
    donor->data = nullptr;
  } else {
    ASSIGN_OR_RETURN(block, pool.Take(bytes));
  }
  block->memory.UseOnly(bytes);
  data = block->memory.data();
  return {};
}

Status Slot::MakeWritable(BlockPool& pool, size_t new_bytes) {
  if (!block || block->holders > 1 || block->memory.size() < new_bytes) {
    ASSIGN_OR_RETURN(BlockRef fresh, pool.Take(new_bytes));
    fresh->memory.UseOnly(new_bytes);
    if (data != nullptr) {
      std::copy_n(raw().data(), std::min(bytes, new_bytes), fresh->memory.data());
    }
    block = std::move(fresh);
    data = block->memory.data();
  }
  block->memory.UseOnly(new_bytes);
  bytes = new_bytes;
  return {};
}

}  // namespace darter
