#include "format/flat_table.h"

#include "base/check.h"

namespace darter {
namespace {

constexpr size_t kOffsetBytes = sizeof(uint32_t);
constexpr size_t kVtableHeaderBytes = 2 * sizeof(uint16_t);

// No real file comes near these: its parts are stored once and read once or twice.
constexpr uint64_t kAllowancePerByte = 8;
constexpr uint64_t kLeastAllowance = 1 << 20;
constexpr uint64_t kTableCost = 32;

}  // namespace

FlatBuffer::FlatBuffer(std::span<const std::byte> bytes)
    : bytes_(bytes), allowance_(kLeastAllowance) {
  Allow(bytes.size());
}

void FlatBuffer::Allow(uint64_t bytes) { allowance_ += kAllowancePerByte * bytes; }

bool FlatBuffer::HasIdentifier(std::string_view identifier) const {
  return bytes_.size() >= kOffsetBytes + identifier.size() &&
         std::memcmp(bytes_.data() + kOffsetBytes, identifier.data(), identifier.size()) == 0;
}

FlatTable FlatBuffer::root() { return {this, Follow(0)}; }

Status FlatBuffer::status() const {
  REQUIRE(fault_ != Fault::kOutOfRange, "is cut off or damaged: it points outside its {} bytes",
          bytes_.size());
  REQUIRE(fault_ != Fault::kRepetitive,
          "is damaged: it describes far more than its {} bytes can hold", bytes_.size());
  return {};
}

std::span<const std::byte> FlatBuffer::Range(uint64_t offset, uint64_t size) {
  if (offset <= bytes_.size() && size <= bytes_.size() - offset) [[likely]] {
    return bytes_.subspan(offset, size);
  }
  if (fault_ == Fault::kNone) fault_ = Fault::kOutOfRange;
  return {};
}

bool FlatBuffer::Spend(uint64_t bytes) {
  if (bytes <= allowance_) [[likely]] {
    allowance_ -= bytes;
    return true;
  }
  if (fault_ == Fault::kNone) fault_ = Fault::kRepetitive;
  return false;
}

FlatTable FlatTables::operator[](size_t index) const {
  return {buffer_, buffer_->Follow(first_ + (index * kOffsetBytes))};
}

FlatTable::FlatTable(FlatBuffer* buffer, uint64_t position) : buffer_(buffer), position_(position) {
  const uint64_t vtable = position - buffer->Load<int32_t>(position);
  vtable_ = buffer->Range(vtable, buffer->Load<uint16_t>(vtable));
}

uint64_t FlatTable::Field(int slot) const {
  uint16_t offset = 0;
  const size_t entry = kVtableHeaderBytes + (slot * sizeof(offset));
  if (entry + sizeof(offset) > vtable_.size()) return 0;
  std::memcpy(&offset, vtable_.data() + entry, sizeof(offset));
  return offset != 0 ? position_ + offset : 0;
}

FlatTable FlatTable::Table(int slot) const {
  const uint64_t field = Field(slot);
  return field != 0 ? FlatTable(buffer_, buffer_->Follow(field)) : FlatTable();
}

FlatTables FlatTable::Tables(int slot) const {
  const std::span<const std::byte> offsets = Vector(slot, kOffsetBytes);
  const size_t size = offsets.size() / kOffsetBytes;
  if (size == 0 || !buffer_->Spend(size * kTableCost)) return {};
  return {buffer_, static_cast<uint64_t>(offsets.data() - buffer_->bytes_.data()), size};
}

std::string_view FlatTable::String(int slot) const {
  const std::span<const std::byte> bytes = Vector(slot, 1);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::span<const std::byte> FlatTable::Vector(int slot, size_t element_size) const {
  const uint64_t field = Field(slot);
  if (field == 0) return {};
  const uint64_t vector = buffer_->Follow(field);
  const uint64_t size = uint64_t{buffer_->Load<uint32_t>(vector)} * element_size;
  const std::span<const std::byte> bytes = buffer_->Range(vector + kOffsetBytes, size);
  return buffer_->Spend(bytes.size()) ? bytes : std::span<const std::byte>();
}

}  // namespace darter
