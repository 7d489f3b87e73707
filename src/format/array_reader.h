#pragma once

#include <cstddef>
#include <span>

#include "format/flat_table.h"

namespace darter {

// Reads vectors of scalars. A reader derives from it to say where copies go.
class ArrayReader {
 public:
  // In place if aligned, which older converters did not always ensure; otherwise a copy.
  virtual std::span<const std::byte> Aligned(std::span<const std::byte> bytes,
                                             size_t alignment) = 0;

  template <typename T>
  std::span<const T> Array(const FlatTable& table, int slot) {
    const std::span<const std::byte> bytes = Aligned(table.Vector(slot, sizeof(T)), alignof(T));
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }

 protected:
  ~ArrayReader() = default;
};

}  // namespace darter
