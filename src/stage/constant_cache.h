#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "darter/shape.h"
#include "stage/buffer.h"

namespace darter {

// The constants that stages of one model have computed, for as long as any of them holds one.
class ConstantCache {
 public:
  struct Constant {
    Shape shape{};
    std::shared_ptr<const Buffer> memory{};
  };

  std::optional<Constant> Find(int64_t constant_id) const;
  void Insert(int64_t constant_id, const Constant& constant);

 private:
  struct Entry {
    Shape shape{};
    std::weak_ptr<const Buffer> memory{};
  };

  mutable std::mutex mutex_;
  std::unordered_map<int64_t, Entry> entries_;
};

}  // namespace darter
