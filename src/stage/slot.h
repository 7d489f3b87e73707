#pragma once

#include <cstddef>
#include <span>

#include "darter/tensor.h"
#include "stage/block_pool.h"

namespace darter {

struct Slot;

// Where the caller finds an input, an output or a kept tensor.
struct Home {
  // The bound memory, or else the owned one, grown if need be.
  Result<std::byte*> Fit(size_t bytes);
  size_t capacity() const { return bound.empty() ? owned.size() : bound.size(); }

  Buffer owned{};
  std::span<std::byte> bound{};
  bool overlaps = false;       // Another tensor is bound to some of the same memory.
  const Slot* twin = nullptr;  // That tensor, if it is the only one and starts at the same address.
};

// A tensor between stages. Its data is in `block`, or is borrowed from a constant, a variable
// tensor or a home, all of which outlast a run.
struct Slot : Tensor {
  // Gives it memory for `bytes`: that of `donor`, a slot about to die, where nothing else needs it.
  Status Place(BlockPool& pool, Slot* donor = nullptr);
  // Moves the contents to a block of `new_bytes` that nothing shares, unless they are in one.
  Status MakeWritable(BlockPool& pool, size_t new_bytes);
  // Ends the borrowing of data.
  Status Own(BlockPool& pool) { return block ? Status() : MakeWritable(pool, bytes); }

  // Whether its borrowed data may be overwritten during a run.
  bool may_change() const { return is_variable || (home != nullptr && home->overlaps); }

  void Share(const Slot& from) {
    shape = from.shape;
    data = from.data;
    bytes = from.bytes;
    block = from.block;
  }
  void Drop() {
    if (!block) return;
    block = {};
    data = nullptr;
  }

  BlockRef block{};
  Home* home = nullptr;
  bool is_variable = false;
  bool read_later = false;  // Set while a dynamic node runs that is not its last reader.
};

}  // namespace darter
