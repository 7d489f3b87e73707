#pragma once

// Reads an untrusted FlatBuffer in one pass, with no heap. Each access is checked. One that fails
// gives an empty value and marks the buffer, so callers ask once, at the end, whether it was sound.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "darter/status.h"

namespace darter {

static_assert(std::endian::native == std::endian::little, "Models are read in place.");

class FlatTable;

class FlatBuffer {
 public:
  explicit FlatBuffer(std::span<const std::byte> bytes);

  bool HasIdentifier(std::string_view identifier) const;
  FlatTable root();

  // The first fault, as the rest of a sentence about the buffer.
  Status status() const;

  // Empty, and a fault, unless the range is inside the buffer.
  std::span<const std::byte> Range(uint64_t offset, uint64_t size);

  // Accounts for work on `bytes` of content. Tables can share their parts, so without this limit a
  // small buffer could describe a huge amount. False, and a fault, past a multiple of its size.
  bool Spend(uint64_t bytes);
  // Raises the limit as if the buffer were `bytes` longer.
  void Allow(uint64_t bytes);

 private:
  friend class FlatTable;
  friend class FlatTables;
  enum class Fault : uint8_t { kNone, kOutOfRange, kRepetitive };

  template <typename T>
  T Load(uint64_t position) {
    T value{};
    const std::span<const std::byte> bytes = Range(position, sizeof(T));
    if (!bytes.empty()) std::memcpy(&value, bytes.data(), sizeof(T));
    return value;
  }
  uint64_t Follow(uint64_t position) { return position + Load<uint32_t>(position); }

  std::span<const std::byte> bytes_;
  uint64_t allowance_;
  Fault fault_ = Fault::kNone;
};

// A vector of tables.
class FlatTables {
 public:
  FlatTables() = default;
  FlatTables(FlatBuffer* buffer, uint64_t first, size_t size)
      : buffer_(buffer), first_(first), size_(size) {}

  size_t size() const { return size_; }
  // Requires an index below size().
  FlatTable operator[](size_t index) const;

 private:
  FlatBuffer* buffer_ = nullptr;
  uint64_t first_ = 0;
  size_t size_ = 0;
};

// All fields of an absent table are absent, and an absent vector or string is empty.
class FlatTable {
 public:
  FlatTable() = default;
  FlatTable(FlatBuffer* buffer, uint64_t position);

  bool present() const { return buffer_ != nullptr; }

  template <typename T>
  T Scalar(int slot, T fallback = {}) const {
    const uint64_t field = Field(slot);
    return field != 0 ? buffer_->Load<T>(field) : fallback;
  }
  bool Flag(int slot, bool fallback = false) const {
    return Scalar<uint8_t>(slot, fallback ? 1 : 0) != 0;
  }
  FlatTable Table(int slot) const;
  FlatTables Tables(int slot) const;
  std::string_view String(int slot) const;
  // The elements of a vector of scalars, which may be misaligned.
  std::span<const std::byte> Vector(int slot, size_t element_size) const;

 private:
  // Zero when the field is absent.
  uint64_t Field(int slot) const;

  FlatBuffer* buffer_ = nullptr;
  uint64_t position_ = 0;
  std::span<const std::byte> vtable_;
};

}  // namespace darter
