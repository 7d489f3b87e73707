#pragma once

// Memory for values that outlive a stage. Blocks are counted, so that passing a value on copies
// nothing, and recycled, so that a warm run allocates nothing.

#include <array>
#include <cstddef>
#include <deque>
#include <utility>

#include "stage/buffer.h"

namespace darter {

struct Block {
  Buffer memory{};
  Block** free_list = nullptr;
  Block* next_free = nullptr;
  int holders = 0;
  bool lent = false;  // One holder is a variable that will be assigned before it is read again.
};

class BlockRef {
 public:
  BlockRef() = default;
  explicit BlockRef(Block* block) : block_(block) {
    if (block_ != nullptr) ++block_->holders;
  }
  BlockRef(const BlockRef& other) : BlockRef(other.block_) {}
  BlockRef(BlockRef&& other) noexcept : block_(std::exchange(other.block_, nullptr)) {}
  BlockRef& operator=(BlockRef other) noexcept {
    std::swap(block_, other.block_);
    return *this;
  }
  ~BlockRef() {
    if (block_ != nullptr && --block_->holders == 0) {
      block_->lent = false;
      block_->next_free = std::exchange(*block_->free_list, block_);
    }
  }

  explicit operator bool() const { return block_ != nullptr; }
  Block* operator->() const { return block_; }
  // Whether no one else would see a change.
  bool writable() const { return block_ != nullptr && block_->holders == (block_->lent ? 2 : 1); }

 private:
  Block* block_ = nullptr;
};

// It must outlive its blocks' holders.
class BlockPool {
 public:
  BlockPool() = default;
  BlockPool(const BlockPool&) = delete;
  BlockPool& operator=(const BlockPool&) = delete;

  // Sizes are rounded up to a power of two, so a value that grows moves seldom.
  Result<BlockRef> Take(size_t bytes);
  size_t bytes() const { return bytes_; }

 private:
  std::deque<Block> blocks_;
  std::array<Block*, 64> free_lists_{};  // By the logarithm of the size.
  size_t bytes_ = 0;
};

}  // namespace darter
